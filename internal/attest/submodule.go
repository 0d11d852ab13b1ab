package attest

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/attest/lock"
	"github.com/doorseal/doorseal/internal/git"
)

// recordSubmodules notes the commit of each submodule that holds something sealed.
func (s *Status) recordSubmodules(l *lock.Lock) {
	for dir, commit := range git.Submodules(s.tree.Dir) {
		if slices.ContainsFunc(l.Entries, below(dir)) {
			l.Submodules[dir] = commit
		}
	}
}

// checkedOut returns the lock without what is in a submodule that a clone has left
// empty. At any commit but the sealed one, nobody has seen what that would bring.
func (s *Status) checkedOut(sealed *lock.Lock) *lock.Lock {
	l := *sealed
	for dir, commit := range sealed.Submodules {
		if !s.tree.IsDir(dir) {
			continue
		}
		if inside, err := fs.ReadDir(s.tree.Project, dir); err == nil && len(inside) == 0 && git.SubmoduleCommit(s.tree, dir) == commit {
			l.Entries = slices.DeleteFunc(slices.Clone(l.Entries), below(dir))
		}
	}
	return &l
}

func below(dir string) func(lock.Entry) bool {
	return func(e lock.Entry) bool { return strings.HasPrefix(e.Path, dir+"/") }
}
