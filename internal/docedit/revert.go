package docedit

import (
	"slices"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/text"
)

// A Change is one difference from an earlier document.
type Change struct {
	// Offset is where the entry starts: in the earlier document if it was removed, else in the later.
	Offset  int
	Removed bool
}

// Revert returns a file of JSON less those changes since old for which undo is true, or nil if the two have no
// outline in common. It asks about the same changes whatever the answers. An entry that starts at one of the
// offsets in whole is never taken apart.
func (d *Document) Revert(old *Document, whole []int, undo func(Change) bool) []byte {
	if !alike(d.Root(), old.Root()) {
		return nil
	}
	r := reverter{editor: d.edit(), old: old, whole: whole, undo: undo}
	r.container(d.Root(), old.Root())
	return r.bytes()
}

func alike(a, b *doc.Node) bool {
	return a.Is(doc.Map) && b.Is(doc.Map) || a.Is(doc.List) && b.Is(doc.List)
}

type reverter struct {
	*editor
	old   *Document
	whole []int
	undo  func(Change) bool
}

func (r *reverter) container(now, old *doc.Node) {
	source := func(was *doc.Node) string { return r.old.text[r.old.start(was):r.old.end(was)] }
	partners, lost := pair(now, old)
	for _, was := range lost {
		if r.undo(Change{was.Offset, true}) {
			r.add(now, was.Key, source(was))
		}
	}
	for _, n := range now.Children {
		switch was := partners[n]; {
		case was == nil:
			r.addition(n)
		case n.Canonical(nil) == was.Canonical(nil):
		case alike(n, was) && !slices.Contains(r.whole, n.Offset):
			r.container(n, was)
		case r.undo(Change{Offset: n.Offset}):
			r.put(r.start(n), r.end(n), source(was))
		}
	}
}

// addition asks about a new entry, or about each whole one in it.
func (r *reverter) addition(n *doc.Node) {
	holdsWhole := func(n *doc.Node) bool {
		end := r.end(n)
		return slices.ContainsFunc(r.whole, func(offset int) bool { return n.Offset <= offset && offset < end })
	}
	gone := true
	if slices.Contains(r.whole, n.Offset) || !holdsWhole(n) {
		gone = r.undo(Change{Offset: n.Offset})
	} else {
		for _, inner := range n.Children {
			if holdsWhole(inner) {
				r.addition(inner)
			}
			gone = gone && r.gone[inner]
		}
	}
	if gone {
		r.remove(n)
	}
}

// pair returns the earlier entry that each one comes from, and the earlier ones that are lost.
func pair(now, old *doc.Node) (partners map[*doc.Node]*doc.Node, lost []*doc.Node) {
	identity, free := map[*doc.Node]string{}, map[string][]*doc.Node{}
	for _, n := range slices.Concat(old.Children, now.Children) {
		if identity[n] = n.Key; now.Is(doc.List) {
			identity[n] = n.Canonical(nil)
		}
	}
	for _, was := range old.Children {
		free[identity[was]] = append(free[identity[was]], was)
	}
	partners = map[*doc.Node]*doc.Node{} // both ways
	for _, n := range now.Children {
		if same := free[identity[n]]; len(same) > 0 {
			partners[n], partners[same[0]], free[identity[n]] = same[0], n, same[1:]
		}
	}
	unpaired := slices.DeleteFunc(slices.Clone(now.Children), func(n *doc.Node) bool { return partners[n] != nil })
	for _, was := range old.Children {
		if partners[was] != nil {
			continue
		}
		// An object in a list that is gone has become the new one that is most like it.
		best, most := (*doc.Node)(nil), 0
		for _, n := range unpaired {
			if now.Is(doc.List) && alike(n, was) && partners[n] == nil && text.Likeness(identity[n], identity[was]) > most {
				best, most = n, text.Likeness(identity[n], identity[was])
			}
		}
		if partners[best] = was; best == nil {
			lost = append(lost, was)
		}
	}
	return partners, lost
}
