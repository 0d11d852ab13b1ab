package workspace

import (
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/state"
)

// An entry is a file, folder or link. It is its own [fs.FileInfo] and [fs.DirEntry].
type entry struct {
	name string
	status
	// in is the folder that listed it.
	in *entry

	// Of a folder: its path in the project and on the host, and what it holds, sorted by name.
	path, host string
	entries    []*entry
	zone       *zone

	// Of a file or link: where its content is, and the content or target if that is the layer.
	place place
	data  []byte
}

// A status is what an entry is, and which version of it.
type status struct {
	mode fs.FileMode
	state.Stamp
}

type place uint8

const (
	onHost  place = iota // not yet copied
	private              // not yet copied, and never to the cache
	secret               // private, for what it was found to hold
	inBase
	inLayer
	leftOut
)

// child returns nil if there is none, as in a file or in nil.
func (e *entry) child(name string) *entry {
	if e == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(e.entries, name, byName)
	if !found {
		return nil
	}
	return e.entries[i]
}

// add puts an entry that the host does not have in a folder, in the place of any but a folder of that name.
func (e *entry) add(name string, mode fs.FileMode) *entry {
	added := &entry{name: name, status: status{mode, state.Stamp{Modified: e.Modified}}, in: e, path: e.pathOf(name)}
	i, found := slices.BinarySearchFunc(e.entries, name, byName)
	if !found {
		e.entries = slices.Insert(e.entries, i, added)
	} else if !e.entries[i].IsDir() || !mode.IsDir() {
		e.entries[i] = added
	}
	return e.entries[i]
}

func byName(e *entry, name string) int { return strings.Compare(e.name, name) }

// find returns what is at a path below e, or nil.
func (e *entry) find(path string) *entry {
	if path == "." {
		return e
	}
	for name := range strings.SplitSeq(path, "/") {
		e = e.child(name)
	}
	return e
}

// pathOf returns the path in the project of a folder's entry.
func (e *entry) pathOf(name string) string {
	if e.path == "." {
		return name
	}
	return e.path + "/" + name
}

// folders lists e and the folders below it, each before those that it holds.
func (e *entry) folders() []*entry {
	all := []*entry{e}
	for i := 0; i < len(all); i++ {
		all = all[i].subfolders(all)
	}
	return all
}

// subfolders appends the folders in e to all.
func (e *entry) subfolders(all []*entry) []*entry {
	for _, inner := range e.entries {
		if inner.IsDir() {
			all = append(all, inner)
		}
	}
	return all
}

func (e *entry) Name() string               { return e.name }
func (e *entry) Size() int64                { return e.Length }
func (e *entry) Mode() fs.FileMode          { return e.mode }
func (e *entry) Type() fs.FileMode          { return e.mode.Type() }
func (e *entry) IsDir() bool                { return e.mode.IsDir() }
func (e *entry) ModTime() time.Time         { return time.Unix(0, e.Modified) }
func (e *entry) Sys() any                   { return nil }
func (e *entry) Info() (fs.FileInfo, error) { return e, nil }
