package git

import (
	"bytes"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	"github.com/doorseal/doorseal/internal/source"
)

// regularFiles keeps go-git from waiting on a FIFO or reading a device.
type regularFiles struct{ billy.Filesystem }

func (f regularFiles) Open(name string) (billy.File, error) {
	if info, err := f.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, source.ErrNotRegular
	}
	return f.Filesystem.Open(name)
}

func (r *Repo) openStorage() *filesystem.Storage {
	files := dotgit.NewRepositoryFilesystem(osfs.New(r.gitDir), osfs.New(r.commonDir))
	return filesystem.NewStorage(regularFiles{files}, cache.NewObjectLRUDefault())
}

// Head returns the commit that is checked out, or "" if none can be read.
func (r *Repo) Head() string {
	ref, err := storer.ResolveReference(r.storage(), plumbing.HEAD)
	if err != nil {
		return ""
	}
	return ref.Hash().String()
}

// Tips returns the commits at HEAD and at the ends of the local and remote branches.
func (r *Repo) Tips() []string {
	var tips []string
	if head := r.Head(); head != "" {
		tips = append(tips, head)
	}
	if refs, err := r.storage().IterReferences(); err == nil {
		for ref, err := refs.Next(); err == nil; ref, err = refs.Next() {
			if ref.Type() == plumbing.HashReference && (ref.Name().IsBranch() || ref.Name().IsRemote()) {
				tips = append(tips, ref.Hash().String())
			}
		}
	}
	slices.Sort(tips)
	return slices.Compact(tips)
}

// Reaches reports whether commit is one of the tips, or in their history.
func (r *Repo) Reaches(tips []string, commit string) bool {
	queue, seen := slices.Clone(tips), map[string]bool{}
	for ; len(queue) > 0 && queue[0] != commit; queue = queue[1:] {
		if !seen[queue[0]] {
			seen[queue[0]] = true
			queue = append(queue, r.headers(queue[0], "parent")...)
		}
	}
	return len(queue) > 0
}

// File returns a file's content in a commit.
func (r *Repo) File(commit, name string) ([]byte, error) {
	trees := r.headers(commit, "tree")
	if len(trees) == 0 {
		return nil, fs.ErrNotExist
	}
	hash := plumbing.NewHash(trees[0])
	for part := range strings.SplitSeq(r.full(name), "/") {
		tree, err := r.object(plumbing.TreeObject, hash)
		if err != nil {
			return nil, err
		}
		if hash = treeEntry(tree, part); hash.IsZero() {
			return nil, fs.ErrNotExist
		}
	}
	return r.object(plumbing.BlobObject, hash)
}

// headers returns the values of one header of a commit. go-git's own parser of
// commits would bring OpenPGP, and its start-up time, with it.
func (r *Repo) headers(commit, key string) []string {
	data, _ := r.object(plumbing.CommitObject, plumbing.NewHash(commit)) // a shallow clone lacks some
	head, _, _ := strings.Cut(string(data), "\n\n")
	var values []string
	for line := range strings.SplitSeq(head, "\n") {
		if value, ok := strings.CutPrefix(line, key+" "); ok {
			values = append(values, value)
		}
	}
	return values
}

func treeEntry(tree []byte, name string) (hash plumbing.Hash) {
	for {
		entry, rest, _ := bytes.Cut(tree, []byte{0})
		if len(rest) < len(hash) {
			return plumbing.ZeroHash
		}
		if _, entryName, _ := bytes.Cut(entry, []byte{' '}); string(entryName) == name {
			return plumbing.Hash(rest[:len(hash)])
		}
		tree = rest[len(hash):]
	}
}

func (r *Repo) object(kind plumbing.ObjectType, hash plumbing.Hash) ([]byte, error) {
	if size, err := r.storage().EncodedObjectSize(hash); err == nil && size > source.MaxFileSize {
		return nil, source.ErrTooLarge
	}
	object, err := r.storage().EncodedObject(kind, hash)
	if err != nil {
		return nil, err
	}
	content, err := object.Reader()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(io.LimitReader(content, source.MaxFileSize))
}
