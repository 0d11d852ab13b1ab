package gate

import (
	"path"
	"strings"
	"sync"

	"github.com/doorseal/doorseal/internal/attest"
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/git"
	"github.com/doorseal/doorseal/internal/scanner"
	"github.com/doorseal/doorseal/internal/scanner/flow"
	"github.com/doorseal/doorseal/internal/source"
)

// markPersonal tells what is in the project's folder, but will not reach a
// teammate, from the project itself. Sealed may be nil.
func markPersonal(tree *source.Tree, scan *scanner.Result, sealed *attest.Seal) {
	repo := sync.OnceValue(func() *git.Repo { return git.Find(tree.Dir) })
	personal := map[string]bool{}
	locked := func(name string) bool { return sealed != nil && sealed.Lock.Files[name] != "" }
	isPersonal := func(name string) bool {
		if _, known := personal[name]; !known {
			personal[name] = !source.InProject(name) || tree.Dir != "" && !locked(name) && keptFromGit(name, repo())
		}
		return personal[name]
	}

	shared := map[string]bool{}
	for i := range scan.Facts {
		f := &scan.Facts[i]
		if f.Scope == fact.Project && !f.Outside && isPersonal(f.Path) {
			f.Scope = fact.Personal
			if source.InProject(f.Path) && repo() == nil {
				f.Add(fact.UnknownOrigin)
			}
		}
		if f.Scope == fact.Project && f.Kind != fact.Script {
			shared[f.Path] = true
			for _, c := range f.Capabilities {
				if c.Name == flow.RunsFile {
					shared[c.Target] = true
				}
			}
		}
	}
	// A script that only a personal hook runs is not in a teammate's scan at all.
	for i := range scan.Facts {
		if f := &scan.Facts[i]; f.Kind == fact.Script && f.Scope == fact.Project && !f.Outside && !shared[f.Path] && !locked(f.Path) {
			f.Scope, personal[f.Path] = fact.Personal, true
		}
	}
	for i := range scan.Files {
		scan.Files[i].Personal = isPersonal(scan.Files[i].Path)
	}
}

// keptFromGit reads the index, which is the costly part, only for a file that looks personal.
func keptFromGit(name string, repo *git.Repo) bool {
	if strings.Contains("/"+name+"/", "/.git/") {
		return true
	}
	local := strings.Contains(path.Base(name), ".local.")
	if repo == nil {
		return local
	}
	return (local || repo.Ignored(name)) && !repo.Tracked(name)
}
