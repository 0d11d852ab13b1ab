package jsonedit

import (
	"bytes"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/doorseal/doorseal/internal/text"
)

// A Change is one difference from an earlier document.
type Change struct {
	// Offset is where the entry starts: in the earlier document if it was removed, else in the later.
	Offset  int
	Removed bool
}

// Revert takes back those changes since old for which undo is true. It asks about the same
// changes whatever the answers. An entry that starts at one of the offsets in whole is never taken apart.
func (d *Document) Revert(old *Document, whole []int, undo func(Change) bool) error {
	if isList(&d.root) != isList(&old.root) {
		return errUnusual
	}
	r := reverter{Document: d, whole: whole, undo: undo}
	if err := r.container(&d.root, &old.root, ""); err != nil {
		return err
	}
	for _, offset := range r.gone {
		d.Remove(offset)
	}
	return nil
}

type reverter struct {
	*Document
	whole []int
	undo  func(Change) bool
	gone  []int
}

func (r *reverter) container(v, old *hujson.Value, indent string) error {
	entries, before := entriesOf(v), entriesOf(old)
	partners := pair(entries, before)
	for i := range entries {
		e := &entries[i]
		if partners[i] < 0 {
			r.added(e)
			continue
		}
		was, offset := &before[partners[i]].Value, e.start().StartOffset
		switch {
		case plain(&e.Value) == plain(was):
		case isContainer(was) && e.Value.Value.Kind() == was.Value.Kind() && !slices.Contains(r.whole, offset):
			inner, _ := indentOf(e.start().BeforeExtra)
			if err := r.container(&e.Value, was, inner); err != nil {
				return err
			}
		case r.undo(Change{Offset: offset}):
			e.Value.Value = was.Clone().Value
		}
	}
	store(v, entries)
	for i, e := range before {
		if slices.Contains(partners, i) || !r.undo(Change{e.start().StartOffset, true}) {
			continue
		}
		var keys []string
		if !isList(v) {
			keys = []string{e.key()}
		}
		if err := r.add(v, indent, keys, []byte(plain(&e.Value)), false); err != nil {
			return err
		}
	}
	return nil
}

// added asks about a new entry, or about each whole one in it. It reports whether nothing of it stays.
func (r *reverter) added(e *entry) (gone bool) {
	offset := e.start().StartOffset
	if !slices.Contains(r.whole, offset) && slices.ContainsFunc(r.whole, e.holds) {
		gone = true
		for _, inner := range entriesOf(&e.Value) {
			gone = slices.ContainsFunc(r.whole, inner.holds) && r.added(&inner) && gone
		}
	} else {
		gone = r.undo(Change{Offset: offset})
	}
	if gone {
		r.gone = append(r.gone, offset)
	}
	return gone
}

// pair returns for each entry the index of the earlier one that it comes from, or -1.
func pair(entries, before []entry) []int {
	identity := func(e entry) string {
		if e.Name.Value != nil {
			return e.key()
		}
		return plain(&e.Value)
	}
	free := map[string][]int{}
	for i, e := range before {
		free[identity(e)] = append(free[identity(e)], i)
	}
	partners, taken, unpaired := make([]int, len(entries)), map[int]bool{}, map[int]string{}
	for i, e := range entries {
		id := identity(e)
		if partners[i] = -1; len(free[id]) > 0 {
			partners[i], taken[free[id][0]], free[id] = free[id][0], true, free[id][1:]
		} else if e.Name.Value == nil && isContainer(&e.Value) {
			unpaired[i] = id
		}
	}
	// An object in a list that is gone has become the new one that is most like it.
	for j, e := range before {
		if taken[j] || len(unpaired) == 0 || !isContainer(&e.Value) {
			continue
		}
		best, most, id := -1, 0, identity(e)
		for i, other := range unpaired {
			if n := text.Likeness(id, other); n > most || n == most && i < best {
				best, most = i, n
			}
		}
		if best >= 0 {
			partners[best] = j
			delete(unpaired, best)
		}
	}
	return partners
}

func plain(v *hujson.Value) string {
	clone := v.Clone()
	clone.Minimize()
	return string(clone.Pack())
}

// Comments returns each run of comments in the document.
func (d *Document) Comments() (all []string) {
	for v := range d.root.All() {
		extras := []hujson.Extra{v.BeforeExtra, v.AfterExtra}
		if isContainer(v) {
			extras = append(extras, *store(v, entriesOf(v)))
		}
		for _, extra := range extras {
			if comment := bytes.TrimSpace(extra); len(comment) > 0 {
				all = append(all, string(comment))
			}
		}
	}
	return all
}
