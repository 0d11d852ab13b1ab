package restore

import (
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/jsonedit"
	"github.com/doorseal/doorseal/internal/text"
)

func parserOf(name, src string) func(string) ([]doc.Reading, error) {
	switch ext := fspath.Ext(name); {
	case ext == ".toml":
		return doc.TOML
	case isYAML(name):
		return doc.YAML
	case text.MatchAny(".json .jsonc .json5 .code-workspace", ext):
		return doc.JSON5
	case strings.HasPrefix(strings.TrimSpace(src), "{"): // such as .lintstagedrc
		if _, err := doc.JSON(src); err == nil {
			return doc.JSON5
		}
	}
	return nil
}

func isYAML(name string) bool { return text.MatchAny(".yaml .yml", fspath.Ext(name)) }

// parse returns a list of the documents in a file, or nil if it is none or is broken.
func parse(name, src string) *doc.Node {
	parser := parserOf(name, src)
	if parser == nil {
		return nil
	}
	readings, err := parser(src)
	if err != nil {
		return nil
	}
	all := &doc.Node{Kind: doc.List, Offset: -1}
	for _, reading := range readings {
		if reading.Cause == "" {
			all.Children = append(all.Children, reading.Root)
		}
	}
	return all
}

// A leaf is a value that a document holds, under the keys in path.
type leaf struct{ path, value string }

// leaves lists what a document says, less the entry, which may be nil, and its aliases.
func leaves(n, less *doc.Node) (all []leaf) {
	switch {
	case n == nil, less != nil && n.Offset == less.Offset && n.Key == less.Key && n.Kind == less.Kind && n.Parent != nil:
		return nil
	case n.Kind == doc.String || n.Kind == doc.Scalar:
		return []leaf{{n.Path(), n.Canonical(nil)}}
	}
	for _, child := range n.Children {
		all = append(all, leaves(child, less)...)
	}
	return all
}

// saysNothing reports whether the leaf only names the file's format.
func (l leaf) saysNothing() bool { return l.path == "version" || l.path == "$schema" }

func isHollowDocument(name, src string) bool {
	root := parse(name, src)
	if text.Match("*/.github/workflows/*", "/"+name) { // it is there for its steps, and GitHub's own only fetch and store
		return root != nil && !slices.ContainsFunc(leaves(root, nil), func(l leaf) bool {
			return text.Match("jobs.*.run", l.path) || text.Match("jobs.*.uses", l.path) && !strings.HasPrefix(l.value, `"actions/`)
		})
	}
	return root != nil && !slices.ContainsFunc(leaves(root, nil), func(l leaf) bool { return !l.saysNothing() })
}

func (s *subject) cutEntries(all []trouble) []byte {
	var offsets []int
	for _, t := range all {
		if t.Path == s.name && t.about.Offset > 0 {
			offsets = append(offsets, t.about.Offset)
		}
	}
	raw, encode := decode(s.data)
	if d, err := jsonedit.Parse(raw); err == nil {
		for _, offset := range offsets {
			d.Remove(text.RawOffset(raw, offset))
		}
		return encode(d.Bytes())
	}
	// From the end, so that the other offsets hold.
	slices.Sort(offsets)
	data := s.data
	for _, offset := range slices.Backward(slices.Compact(offsets)) {
		data = cutEntry(s.name, data, offset)
	}
	return data
}

// cutEntry tries the ways in which an entry can be written, and takes the first cut
// after which the document says just what it said besides. If none does, it cuts nothing.
func cutEntry(name string, data []byte, offset int) []byte {
	const mostClosingLines = 4
	src := text.Decode(data)
	root := parse(name, src)
	var entry *doc.Node
	root.Walk(func(n *doc.Node) {
		// An item of a list may start where the list does, or where its first member does.
		isItem := entry != nil && entry.Parent.Kind == doc.List
		if n.Offset == offset && n.Parent != nil && !isItem {
			entry = n
		}
	})
	if entry == nil || offset > len(src) { // YAML knows more line ends than the scanner counts
		return data
	}
	if isYAML(name) { // whose columns count characters
		start := lineStart(src, offset)
		line := []rune(src[start:text.LineEnd(src, start)])
		offset = start + len(string(line[:min(offset-start, len(line))]))
	}
	var ways [][]text.Edit
	for spare := range mostClosingLines {
		ways = append(ways, linesOf(src, root, entry, spare))
	}
	want := leaves(root, entry)
	for _, edits := range append(ways, []text.Edit{inline(src, offset)}) {
		rest := splice(data, edits...)
		if after := parse(name, text.Decode(rest)); after != nil && slices.Equal(leaves(after, nil), want) {
			return rest
		}
	}
	return data
}

// linesOf returns the lines from each part of an entry up to the next other entry, less the last few.
// A table of TOML may have several parts.
func linesOf(src string, root, entry *doc.Node, spare int) (edits []text.Edit) {
	lines, own := text.NewLines(src), map[int]bool{}
	root.Walk(func(n *doc.Node) { own[lines.At(n.Offset)] = false })
	entry.Walk(func(n *doc.Node) {
		if n.Offset >= entry.Offset { // an alias leads back to another's lines
			own[lines.At(n.Offset)] = true
		}
	})
	whole := func(n int) string { return src[min(lines.Start(n), lines.Start(n+1)):lines.Start(n+1)] }
	line := func(n int) string { return strings.TrimSpace(whole(n)) }
	margin := indentOf(whole(lines.At(entry.Offset)))
	for first, mine := range own {
		if !mine {
			continue
		}
		next := first + 1
		for ; lines.Start(next) < len(src); next++ {
			if _, taken := own[next]; taken {
				break
			}
		}
		if !own[next] {
			for next-1 > first && (line(next-1) == "" || text.MatchAny("#* --- -", line(next-1)) && indentOf(whole(next-1)) <= margin) {
				next-- // it belongs to what follows
			}
			next = max(next-spare, first+1)
		}
		if line(first-1) == "-" {
			first--
		}
		edits = append(edits, text.Edit{From: lines.Start(first), To: lines.Start(next)})
	}
	return edits
}

// inline returns the entry at an offset between brackets, and a comma beside it.
func inline(src string, from int) text.Edit {
	depth, quote := 0, byte(0)
	for at := from; at < len(src); at++ {
		switch c := src[at]; {
		case quote == '"' && c == '\\':
			at++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '[' || c == '{':
			depth++
		case c == ',' && depth == 0:
			return erase(src, from, at+1)
		case c == ']' || c == '}':
			if depth--; depth < 0 {
				before := strings.TrimSuffix(strings.TrimRight(src[:from], " \t\n"), ",")
				return text.Edit{From: len(before), To: max(from, len(strings.TrimRight(src[:at], " \t\n")))}
			}
		}
	}
	return text.Edit{From: from, To: len(src)}
}
