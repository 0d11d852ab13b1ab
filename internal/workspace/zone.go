package workspace

import (
	"strings"

	"github.com/doorseal/doorseal/internal/git"
)

// A zone says how a folder's files are searched.
type zone struct {
	kind zoneKind
	// repo is the nearest repository, whose top is the folder at root.
	repo    *git.Repo
	root    string
	ignores *git.Ignores
	// outer are the rules for a nested repository's folder, in the one around it.
	outer *git.Ignores
}

type zoneKind uint8

const (
	ordinary  zoneKind = iota
	built              // a build's output
	store              // its subfolders are installed packages, while its own files may be anyone's
	installed          // nothing is searched
	gitsOwn
)

func (z zone) ignored(name string) bool {
	return z.ignores.Cover(name, false) || z.outer != nil && z.outer.Whole()
}

// tracks reports whether git has a file in its index.
func (z *zone) tracks(name string) bool { return z.repo.InIndex(strings.TrimPrefix(name, z.root+"/")) }
