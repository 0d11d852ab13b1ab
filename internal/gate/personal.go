package gate

import (
	"cmp"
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

	type script struct{ path, name string }
	reached := map[script]bool{}
	for i := range scan.Facts {
		f := &scan.Facts[i]
		if f.Scope == fact.Project && !f.Outside && isPersonal(f.Path) {
			f.Scope = fact.Personal
			if source.InProject(f.Path) && repo() == nil {
				f.Add(fact.UnknownOrigin)
			}
		}
		for _, c := range f.Capabilities {
			if f.Scope == fact.Project && (c.Name == flow.RunsFile || c.Name == flow.RunsRecipe) {
				reached[script{c.Target, cmp.Or(c.Attrs["name"], "script")}] = true
			}
		}
	}
	// A script or make target that only a personal hook runs is not in a teammate's scan at all.
	shared, unshared := map[string]bool{}, map[string]bool{}
	for i := range scan.Facts {
		f := &scan.Facts[i]
		from := f.Attrs["from"]
		if f.Kind == fact.Script && f.Scope == fact.Project && from != "" && isPersonal(from) && !reached[script{f.Path, f.Name}] {
			f.Scope, unshared[f.Path] = fact.Personal, true
		}
		shared[f.Path] = shared[f.Path] || f.Scope == fact.Project
	}
	for i, f := range scan.Files {
		scan.Files[i].Personal = isPersonal(f.Path) || unshared[f.Path] && !shared[f.Path]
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
