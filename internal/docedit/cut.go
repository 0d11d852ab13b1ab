package docedit

import (
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/text"
)

// Cut returns the file without the entries that start at the offsets, as far as they can be cut safely.
func (d *Document) Cut(offsets ...int) []byte {
	offsets = slices.Compact(slices.Sorted(slices.Values(offsets)))
	e := d.edit()
	for _, offset := range slices.Backward(offsets) { // from the end, so that the other offsets hold
		switch entry := d.entryAt(offset); {
		case entry == nil:
		case d.Format == JSON:
			e.remove(entry)
		default:
			d = d.without(entry)
			e = d.edit()
		}
	}
	return e.bytes()
}

func (d *Document) entryAt(offset int) (entry *doc.Node) {
	for _, root := range d.roots() {
		root.Walk(func(n *doc.Node) {
			// An item of a list may start where the list does, or where its first member does.
			if n.Offset == offset && n.Parent != nil && (entry == nil || !entry.Parent.Is(doc.List)) {
				entry = n
			}
		})
	}
	return entry
}

// remove takes an entry out of JSON. A list that this empties goes too,
// and with a list of "hooks", the group that it was for.
func (e *editor) remove(entry *doc.Node) {
	e.gone[entry] = true
	list := entry.Parent
	stays := func(n *doc.Node) bool { return !e.gone[n] }
	if !list.Is(doc.List) || list.Parent == nil || len(e.added[list]) > 0 || slices.ContainsFunc(list.Children, stays) ||
		e.beforeBlanks(e.offset(list.Children[0])) > e.start(list)+1 { // a comment is left
		return
	}
	if e.remove(list); list.Key == "hooks" && list.Parent.Parent != nil {
		e.remove(list.Parent)
	}
}

// without tries the ways in which an entry can be written, and takes the first cut
// after which the document says just what it said besides. If none does, it cuts nothing.
func (d *Document) without(entry *doc.Node) *Document {
	const mostClosingLines = 4
	want := d.leavesBut(entry)
	for spare := range mostClosingLines + 1 {
		e := d.edit()
		if spare < mostClosingLines {
			e.removeLines(entry, spare)
		} else {
			e.gone[entry] = true
		}
		if after, err := Parse(d.Format, e.bytes()); err == nil && slices.Equal(after.Leaves(), want) {
			return after
		}
	}
	return d
}

// removeLines takes the lines from each part of an entry up to the next other entry, less the last few.
// A table of TOML may have several parts.
func (e *editor) removeLines(entry *doc.Node, spare int) {
	lines, own := text.NewLines(e.text), map[int]bool{}
	for _, root := range e.roots() {
		root.Walk(func(n *doc.Node) { own[lines.At(n.Offset)] = false })
	}
	entry.Walk(func(n *doc.Node) {
		if n.Offset >= entry.Offset { // an alias leads back to another's lines
			own[lines.At(n.Offset)] = true
		}
	})
	whole := func(n int) string { return e.text[min(lines.Start(n), lines.Start(n+1)):lines.Start(n+1)] }
	line := func(n int) string { return strings.TrimSpace(whole(n)) }
	margin := text.Indent(whole(lines.At(entry.Offset)))
	leadsNext := func(n int) bool {
		return line(n) == "" || text.MatchAny("#* --- -", line(n)) && text.Indent(whole(n)) <= margin
	}
	for first, mine := range own {
		if !mine {
			continue
		}
		next := first + 1
		for ; lines.Start(next) < len(e.text); next++ {
			if _, taken := own[next]; taken {
				break
			}
		}
		if !own[next] {
			for next-1 > first && leadsNext(next-1) {
				next--
			}
			next = max(next-spare, first+1)
		}
		if line(first-1) == "-" {
			first--
		}
		e.put(lines.Start(first), lines.Start(next), "")
	}
}
