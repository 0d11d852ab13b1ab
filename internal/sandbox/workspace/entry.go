package workspace

import (
	"io/fs"
	"slices"
	"strings"
	"time"
)

// An entry is a file, folder or link. It is its own [fs.FileInfo] and [fs.DirEntry].
type entry struct {
	name string
	stamp
	// in is the folder that listed it.
	in *entry

	// Of a folder: its path in the project and on the host, and what it holds, sorted by name.
	path, host string
	entries    []*entry

	// Of a file or link: where its content is, and the content or target if that is the layer.
	place place
	data  []byte
}

// A stamp differs after any write to a file, since no program can set the change time.
type stamp struct {
	mode               fs.FileMode
	size, mtime, ctime int64
	device, inode      uint64
}

type place uint8

const (
	onHost  place = iota // not yet copied
	private              // not yet copied, and never to the cache
	inBase
	inLayer
	leftOut
)

// child returns nil if there is none, as in a file or in nil.
func (e *entry) child(name string) *entry {
	if e == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(e.entries, name, func(e *entry, name string) int { return strings.Compare(e.name, name) })
	if !found {
		return nil
	}
	return e.entries[i]
}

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
func (e *entry) Size() int64                { return e.size }
func (e *entry) Mode() fs.FileMode          { return e.mode }
func (e *entry) Type() fs.FileMode          { return e.mode.Type() }
func (e *entry) IsDir() bool                { return e.mode.IsDir() }
func (e *entry) ModTime() time.Time         { return time.Unix(0, e.mtime) }
func (e *entry) Sys() any                   { return nil }
func (e *entry) Info() (fs.FileInfo, error) { return e, nil }
