// Package layer shows a file system as it would be with some entries put in or taken out.
package layer

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"time"
)

// A Node is a file, a folder or a link.
type Node struct {
	Mode   fs.FileMode
	Size   int64
	Target string
	Open   func() (io.ReadCloser, error)
}

// Over returns base with nodes at their paths, where nil takes an entry out. A node hides all that
// base has at and below its path. Like base, the result is read through a [source.Tree], which
// follows links itself.
func Over(base fs.FS, nodes map[string]*Node) fs.FS {
	l := layered{base, nodes, map[string][]fs.DirEntry{}}
	for name, node := range nodes {
		added := l.added[path.Dir(name)]
		if node != nil {
			added = append(added, fs.FileInfoToDirEntry(info{path.Base(name), node}))
		}
		l.added[path.Dir(name)] = added
	}
	return l
}

type layered struct {
	base  fs.FS
	nodes map[string]*Node
	added map[string][]fs.DirEntry // has a key for every folder that a node is in
}

// find returns the node at name. With neither a node nor an error, base decides.
func (l layered) find(name string) (*Node, error) {
	for at := name; at != path.Dir(at); at = path.Dir(at) {
		if node, ok := l.nodes[at]; ok && at == name && node != nil {
			return node, nil
		} else if ok {
			return nil, fs.ErrNotExist
		}
	}
	return nil, nil
}

func (l layered) Lstat(name string) (fs.FileInfo, error) {
	switch node, err := l.find(name); {
	case err != nil:
		return nil, err
	case node != nil:
		return info{path.Base(name), node}, nil
	}
	return fs.Lstat(l.base, name)
}

func (l layered) Stat(name string) (fs.FileInfo, error) {
	if node, err := l.find(name); node == nil && err == nil {
		return fs.Stat(l.base, name)
	}
	return l.Lstat(name)
}

func (l layered) ReadLink(name string) (string, error) {
	switch node, err := l.find(name); {
	case err != nil:
		return "", err
	case node != nil:
		return node.Target, nil
	}
	return fs.ReadLink(l.base, name)
}

func (l layered) Open(name string) (fs.File, error) {
	node, err := l.find(name)
	switch {
	case err != nil:
		return nil, err
	case node == nil:
		return l.base.Open(name)
	case !node.Mode.IsRegular():
		return nil, fs.ErrInvalid
	}
	content, err := node.Open()
	if err != nil {
		return nil, err
	}
	return file{content, info{path.Base(name), node}}, nil
}

func (l layered) ReadDir(name string) (entries []fs.DirEntry, err error) {
	node, err := l.find(name)
	if node == nil && err == nil {
		entries, err = fs.ReadDir(l.base, name)
	}
	added, touched := l.added[name]
	if touched {
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
			_, replaced := l.nodes[path.Join(name, e.Name())]
			return replaced
		})
	}
	return append(entries, added...), err
}

type info struct {
	name string
	node *Node
}

func (i info) Name() string       { return i.name }
func (i info) Size() int64        { return i.node.Size }
func (i info) Mode() fs.FileMode  { return i.node.Mode }
func (i info) IsDir() bool        { return i.node.Mode.IsDir() }
func (i info) ModTime() time.Time { return time.Time{} }
func (i info) Sys() any           { return nil }

type file struct {
	io.ReadCloser
	info info
}

func (f file) Stat() (fs.FileInfo, error) { return f.info, nil }
