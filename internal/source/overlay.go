package source

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Changes maps host paths to the files that would be there. Nil stands for
// nothing at all. A change replaces a link at its path, and does not follow it.
type Changes map[string]*File

// With returns the tree as it would be after the changes, with nothing cached.
// The tree must be a folder on the host, or the home.
func (t *Tree) With(changes Changes) *Tree {
	changed := t.uncached()
	changed.Observe, changed.changes = nil, changes
	if t.Project != nil {
		changed.Project = changed.folder(t.Dir)
	}
	return changed
}

func (t *Tree) folder(dir string) fs.FS {
	if len(t.changes) == 0 {
		return Folder(dir)
	}
	return overlay{Folder(dir), t.changes}
}

type overlay struct {
	Folder
	changes Changes
}

// Below returns the part of a host path that lies inside dir.
func Below(dir, path string) (string, bool) {
	const separator = string(filepath.Separator)
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, separator)+separator)
	return rest, ok && rest != "" && dir != ""
}

// at returns what the changes put at name, if anything, and whether they hide what the disk has there.
func (o overlay) at(name string) (put *pretended, hidden bool) {
	host := o.path(name)
	for path, file := range o.changes {
		_, above := Below(path, host)
		hidden = hidden || above || path == host
		if _, inside := Below(host, path); file != nil && path == host {
			return &pretended{filepath.Base(host), file.Mode.Perm(), bytes.NewReader(file.Data)}, true
		} else if file != nil && inside {
			put = &pretended{filepath.Base(host), fs.ModeDir | 0o755, bytes.NewReader(nil)}
		}
	}
	if put != nil && !hidden {
		if _, err := os.Lstat(host); err == nil {
			return nil, false
		}
	}
	return put, hidden || put != nil
}

func (o overlay) stat(name string, onDisk func(string) (fs.FileInfo, error)) (fs.FileInfo, error) {
	switch put, hidden := o.at(name); {
	case put != nil:
		return put, nil
	case hidden:
		return nil, fs.ErrNotExist
	}
	return onDisk(name)
}

func (o overlay) Stat(name string) (fs.FileInfo, error)  { return o.stat(name, o.Folder.Stat) }
func (o overlay) Lstat(name string) (fs.FileInfo, error) { return o.stat(name, o.Folder.Lstat) }

func (o overlay) Open(name string) (fs.File, error) {
	switch put, hidden := o.at(name); {
	case put != nil:
		return put, nil
	case hidden:
		return nil, fs.ErrNotExist
	}
	return o.Folder.Open(name)
}

func (o overlay) ReadDir(name string) (entries []fs.DirEntry, err error) {
	if _, hidden := o.at(name); !hidden {
		entries, err = o.Folder.ReadDir(name)
	}
	for path := range o.changes {
		rest, inside := Below(o.path(name), path)
		if !inside {
			continue
		}
		child, _, _ := strings.Cut(rest, string(filepath.Separator))
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == child })
		if info, err := o.Lstat(name + "/" + child); err == nil {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		}
	}
	return entries, err
}

// A pretended file or folder is its own [fs.FileInfo].
type pretended struct {
	name string
	mode fs.FileMode
	*bytes.Reader
}

func (p *pretended) Name() string               { return p.name }
func (p *pretended) Mode() fs.FileMode          { return p.mode }
func (p *pretended) IsDir() bool                { return p.mode.IsDir() }
func (p *pretended) ModTime() time.Time         { return time.Time{} }
func (p *pretended) Sys() any                   { return nil }
func (p *pretended) Stat() (fs.FileInfo, error) { return p, nil }
func (p *pretended) Close() error               { return nil }
