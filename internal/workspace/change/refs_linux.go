package change

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/git"
)

// A history is where a repository's refs stood at the start, and the commits that were in its logs.
type history struct {
	repo   *git.Repo // nil if there was none
	refs   map[string]string
	logged map[string]bool
	// worktrees are the HEADs of those that it had.
	worktrees []string
}

func historyOf(repo *git.Repo) history {
	h := history{repo: repo, logged: map[string]bool{}}
	if repo != nil {
		h.refs, h.worktrees = repo.Local(), repo.WorktreeHeads()
		for _, commit := range append(repo.Log("refs/stash"), repo.Log("HEAD")...) {
			h.logged[commit] = true
		}
	}
	return h
}

// repos returns the repositories by folder: those of the start, and those that "git init" has made since.
func (t *Tracker) repos(changed map[string]found) map[string]*git.Repo {
	all := map[string]*git.Repo{}
	for folder, h := range t.histories {
		if repo := git.Within(t.dir, folder); repo != nil {
			all[folder] = repo
		} else if h.repo != nil { // a submodule's commits outlast its folder
			all[folder] = h.repo.Anew()
		}
	}
	for name, f := range changed {
		if path.Base(name) != ".git" || f.ignored != name {
			continue
		}
		if repo := git.Within(t.dir, path.Dir(name)); repo != nil && repo.StandsAlone() {
			all[path.Dir(name)] = repo
		}
	}
	return all
}

// movedRefs returns those of all the repositories.
func (t *Tracker) movedRefs(changed map[string]found) (moved []Ref, excess Excess) {
	repos := t.repos(changed)
	folders := slices.Sorted(maps.Keys(repos))
	// Working trees share their refs. A branch is told for the one that has it checked out, and the rest for the first.
	first, checkedOut := map[string]string{}, map[[2]string]string{}
	for _, folder := range slices.Backward(folders) {
		_, common := repos[folder].Folders()
		first[common], checkedOut[[2]string{common, repos[folder].Branch()}] = folder, folder
	}
	var sources []*git.Repo
	for _, folder := range folders {
		_, common := repos[folder].Folders()
		for _, ref := range t.histories[folder].moved(repos[folder]) {
			teller, taken := checkedOut[[2]string{common, ref.Name}]
			if !taken {
				teller = first[common]
			}
			if teller == folder || ref.Name == "HEAD" || strings.HasPrefix(ref.Name, Dropped) {
				ref.Repo = Name(folder)
				moved, sources = append(moved, ref), append(sources, repos[folder])
			}
		}
	}
	sources = slices.Compact(sources)
	t.sources.Store(&sources)
	return fit(moved, repos)
}

// fit keeps the refs that matter most, if a report cannot hold them all.
func fit(moved []Ref, repos map[string]*git.Repo) ([]Ref, Excess) {
	if len(moved) <= maxRefs {
		return moved, Excess{}
	}
	branches := map[Name]string{}
	for folder, repo := range repos {
		moved, branches[Name(folder)] = withoutPassed(moved, Name(folder), repo), repo.Branch()
	}
	rank := func(ref Ref) int {
		switch {
		case strings.HasPrefix(ref.Name, "refs/tags/"): // a fetch can bring any number
			return 2
		case strings.HasPrefix(ref.Name, "refs/heads/") && ref.Name != branches[ref.Repo]:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(moved, func(a, b Ref) int { return rank(a) - rank(b) })
	if len(moved) <= maxRefs {
		return moved, Excess{}
	}
	return moved[:maxRefs], Excess{len(moved) - maxRefs, moved[maxRefs]}
}

// withoutPassed leaves out the commits that a repository's HEAD only passed on its way to another of the refs.
func withoutPassed(moved []Ref, folder Name, repo *git.Repo) []Ref {
	var tips []string
	for _, ref := range moved {
		if ref.Repo == folder {
			tips = append(tips, ref.After)
		}
	}
	passed := map[string]bool{}
	for _, commit := range repo.Ancestry(3*len(tips), tips...)[len(tips):] { // room for two parents of each
		passed[commit] = true
	}
	return slices.DeleteFunc(moved, func(ref Ref) bool {
		return ref.Repo == folder && strings.HasPrefix(ref.Name, Dropped) && passed[ref.After]
	})
}

// moved returns the refs that are not where they were, and the new stashes and commits that only git's logs still name.
func (h history) moved(repo *git.Repo) (moved []Ref) {
	now, seen := repo.Local(), map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		ref := Ref{Name: name, Before: h.refs[name], After: now[name]}
		if seen[ref.After] = true; ref.Before != ref.After && (name != "refs/stash" || !h.logged[ref.After]) {
			moved = append(moved, ref)
		}
	}
	add := func(prefix string, commits []string) {
		count := 0
		for _, commit := range commits {
			if !seen[commit] && !h.logged[commit] {
				count++
				moved, seen[commit] = append(moved, Ref{Name: fmt.Sprint(prefix, count), After: commit}), true
			}
		}
	}
	passed := repo.Log("HEAD")
	for _, head := range repo.WorktreeHeads() {
		if !slices.Contains(h.worktrees, head) { // it ends with the sandbox
			passed = append(passed, repo.Log(head)...)
		}
	}
	add(Stashes, repo.Log("refs/stash"))
	add(Dropped, passed)
	return moved
}

// Object writes an object that the last report has led to: one of git's as it is hashed, or one of Git LFS if it
// is there. A name is a hash, so any repository's will do.
func (t *Tracker) Object(w io.Writer, name string) (err error) {
	oid, large := strings.CutPrefix(name, git.LFSPrefix)
	for _, repo := range *t.sources.Load() {
		var raw []byte
		if large {
			if object, err := repo.OpenLFS(oid); err == nil {
				_, err = io.Copy(w, object)
				return errors.Join(err, object.Close())
			}
		} else if raw, err = repo.Raw(name); err == nil {
			_, err = w.Write(raw)
			return err
		}
	}
	return err
}
