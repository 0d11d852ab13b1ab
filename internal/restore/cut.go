package restore

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/jsonedit"
	"github.com/doorseal/doorseal/internal/scanner/doc"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/text"
)

func parserOf(name string) func(string) ([]doc.Reading, error) {
	switch source.Ext(name) {
	case ".json", ".jsonc", ".code-workspace":
		return doc.JSON
	case ".toml":
		return doc.TOML
	case ".yaml", ".yml":
		return doc.YAML
	}
	return nil
}

func isDocument(name string) bool { return parserOf(name) != nil }

// parse returns a document's tree, or nil if it has no plain one.
func parse(name string, data []byte) *doc.Node {
	if data == nil || !isDocument(name) {
		return nil
	}
	readings, err := parserOf(name)(text.Decode(data))
	if err != nil {
		return nil
	}
	if len(readings) == 0 {
		return &doc.Node{Kind: doc.Map}
	}
	return readings[0].Root
}

// leaves lists what a document says, in no regard to order or to empty containers, less the nodes in skip.
func leaves(n *doc.Node, skip ...*doc.Node) (all []string) {
	if slices.Contains(skip, n) {
		return nil
	}
	if n.Kind == doc.String || n.Kind == doc.Scalar {
		return []string{n.Path() + "=" + n.Canonical(nil)}
	}
	for _, child := range n.Children {
		all = append(all, leaves(child, skip...)...)
	}
	slices.Sort(all)
	return all
}

func sameMeaning(name string, a, b []byte) bool {
	first, second := parse(name, a), parse(name, b)
	return first != nil && second != nil && slices.Equal(leaves(first), leaves(second))
}

// isHollow reports whether a file says nothing but which format it is in.
func isHollow(name string, data []byte) bool {
	if root := parse(name, data); root != nil {
		return !slices.ContainsFunc(leaves(root), func(leaf string) bool { return !text.MatchAny("version=* $schema=*", leaf) })
	}
	return len(bytes.TrimSpace(data)) == 0
}

// cut returns a file without the entries that the troubles are about, or nil if they cannot be told from the rest.
func cut(name string, data []byte, all []trouble) (rest []byte) {
	if slices.ContainsFunc(all, func(t trouble) bool { return t.about.Kind == fact.Problem }) || bytes.Contains(data, []byte{0}) {
		return nil
	}
	if root := parse(name, data); root != nil {
		rest = cutEntries(name, data, root, all)
	} else if !isDocument(name) && source.Ext(name) != ".md" {
		rest = cutLines(data, all)
	}
	if bytes.Equal(rest, data) {
		return nil
	}
	return rest
}

func cutEntries(name string, data []byte, root *doc.Node, all []trouble) []byte {
	var entries []*doc.Node
	for _, t := range all {
		var entry *doc.Node
		root.Walk(func(n *doc.Node) {
			if n.Offset == t.about.Offset && n != root {
				entry = n
			}
		})
		if entry == nil {
			return nil
		}
		entries = append(entries, entry)
	}
	if document, err := jsonedit.Parse(data); err == nil {
		for _, entry := range entries {
			document.Remove(rawOffset(data, entry.Offset))
		}
		return document.Bytes()
	}
	// In TOML and YAML an entry usually has lines of its own. The result is checked for that.
	lines, numbers, gone := slices.Collect(bytes.Lines(data)), text.NewLines(text.Decode(data)), map[int]bool{}
	for _, entry := range entries {
		last, next := entry.Offset, len(lines)+1
		entry.Walk(func(n *doc.Node) { last = max(last, n.Offset) })
		root.Walk(func(n *doc.Node) {
			if n.Offset > last {
				next = min(next, numbers.At(n.Offset))
			}
		})
		for next-1 > numbers.At(last) && !bytes.ContainsFunc(bytes.SplitN(lines[next-2], []byte("#"), 2)[0], func(r rune) bool { return r > ' ' }) {
			next-- // a comment belongs to what follows it
		}
		for line := numbers.At(entry.Offset); line < next; line++ {
			gone[line] = true
		}
	}
	rest := replaceLines(data, gone, "")
	if after := parse(name, rest); after == nil || !slices.Equal(leaves(after), leaves(root, entries...)) {
		return nil
	}
	return rest
}

// cutLines works on files that have an entry to a line, such as .env, git's config and a shell's start-up file.
func cutLines(data []byte, all []trouble) []byte {
	gone := map[int]bool{}
	for _, t := range all {
		atAct := t.about.Has(fact.ShellStart) && slices.Contains(t.Chain, t.Path+":"+strconv.Itoa(t.Line))
		projectCode := t.about.Kind == fact.Command && t.about.Scope == fact.Project
		if !atAct && (projectCode || t.about.Has(fact.Code) || t.about.Kind == fact.Instruction) {
			return nil
		}
		gone[t.Line] = true
	}
	isShell := func(code []byte) bool {
		_, err := syntax.NewParser().Parse(bytes.NewReader(code), "")
		return err == nil
	}
	// A block of shell code may not be empty.
	for _, instead := range []string{"", ":\n"} {
		if rest := replaceLines(data, gone, instead); !all[0].about.Has(fact.ShellStart) || isShell(rest) || !isShell(data) {
			return rest
		}
	}
	return nil
}

// replaceLines replaces the lines with those numbers, and any that a backslash joins to them.
func replaceLines(data []byte, gone map[int]bool, instead string) []byte {
	rest, number, joined := []byte{}, 0, false
	for line := range bytes.Lines(data) {
		if number++; !gone[number] && !joined {
			rest = append(rest, line...)
		} else if joined = strings.HasSuffix(string(line), "\\\n"); !joined {
			rest = append(rest, instead...)
		}
	}
	return rest
}

// graft returns a JSON file with the entries that sealed has at the offsets, or nil.
func graft(data, sealed []byte, offsets []int) []byte {
	document, err := jsonedit.Parse(data)
	from, fromErr := jsonedit.Parse(sealed)
	if err != nil || fromErr != nil {
		return nil
	}
	for _, offset := range offsets {
		if document.Take(from, rawOffset(sealed, offset)) != nil {
			return nil
		}
	}
	if whole := document.Bytes(); !bytes.Equal(whole, data) {
		return whole
	}
	return nil
}

// rawOffset turns an offset in the scanner's text, where CRLF is LF, into one in the file.
func rawOffset(data []byte, offset int) int {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	for i := 0; i < offset && i < len(data); i++ {
		if bytes.HasPrefix(data[i:], []byte("\r\n")) {
			offset++
		}
	}
	return offset
}
