package restore

import (
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/docedit"
	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/text"
)

func isDocument(name string, data []byte) bool {
	if text.MatchAny(".toml .yaml .yml .json .jsonc .json5 .code-workspace", fspath.Ext(name)) {
		return true
	}
	d := parse(name, data) // such as .lintstagedrc
	return d != nil && !d.JSON5 && d.Root().Is(doc.Map)
}

// parse returns nil for a file that is no document, or is broken.
func parse(name string, data []byte) *docedit.Document {
	d, _ := docedit.Parse(docedit.FormatOf(name), data)
	return d
}

// saysNothing reports whether a leaf only names the file's format.
func saysNothing(l docedit.Leaf) bool { return l.Path == "version" || l.Path == "$schema" }

func isHollowDocument(name string, data []byte) bool {
	d := parse(name, data)
	return d != nil && !slices.ContainsFunc(d.Leaves(), func(l docedit.Leaf) bool {
		if !text.Match("*/.github/workflows/*", "/"+name) {
			return !saysNothing(l)
		}
		// It is there for its steps, and GitHub's own only fetch and store.
		return text.Match("jobs.*.run", l.Path) || text.Match("jobs.*.uses", l.Path) && !strings.HasPrefix(l.Value, `"actions/`)
	})
}

func (s *subject) cutEntries(all []trouble) []byte {
	var offsets []int
	for _, t := range all {
		if t.Path == s.name && t.about.Offset > 0 {
			offsets = append(offsets, t.about.Offset)
		}
	}
	if d := parse(s.name, s.data); d != nil {
		return d.Cut(offsets...)
	}
	return nil
}

// mergeJSON returns nil unless both versions are JSON. Facts start at the offsets in whole, and are not taken apart.
func (s *subject) mergeJSON(base []byte, whole []int) merge {
	if s.syntax != document || docedit.FormatOf(s.name) != docedit.JSON {
		return nil
	}
	now, old := parse(s.name, s.data), parse(s.name, base)
	if now == nil || old == nil {
		return nil
	}
	suspects := map[int]bool{}
	for _, t := range s.troubles {
		suspects[t.about.Offset] = true
	}
	// What a file lost when it was written over as a whole, nobody meant to remove.
	before := map[docedit.Leaf]bool{}
	for _, l := range old.Leaves() {
		before[l] = !saysNothing(l)
	}
	overwritten := !slices.ContainsFunc(now.Leaves(), func(l docedit.Leaf) bool { return before[l] }) &&
		slices.ContainsFunc(s.troubles, trouble.hostile)
	return func(undo func(change) bool) []byte {
		return now.Revert(old, whole, func(c docedit.Change) bool {
			return c.Removed && overwritten || undo(change{c.Offset, c.Removed, !c.Removed && suspects[c.Offset]})
		})
	}
}

// hasNewComments reports whether a JSON file has comments that base lacks.
func hasNewComments(data, base []byte) bool {
	now, err := docedit.Parse(docedit.JSON, data)
	old := text.Decode(base)
	return err == nil && slices.ContainsFunc(now.Comments(), func(c string) bool { return !strings.Contains(old, c) })
}

// lacksNoKey reports whether a document has each key as often as base has it.
func lacksNoKey(name string, data, base []byte) bool {
	count := map[string]int{}
	for _, l := range parse(name, data).Leaves() {
		count[l.Path]++
	}
	return !slices.ContainsFunc(parse(name, base).Leaves(), func(l docedit.Leaf) bool {
		count[l.Path]--
		return count[l.Path] < 0
	})
}
