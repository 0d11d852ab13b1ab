package git

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/scanner/source"
)

var (
	errUnknown = errors.New("this repository has no such branch, tag or commit")
	errNoTree  = errors.New("it names a single file")
)

// TreeAt returns the project's files in a revision, as [Repo.resolve] takes it.
func (r *Repo) TreeAt(revision string) (*source.Tree, error) {
	snapshot, err := r.resolve(revision)
	if err != nil {
		return nil, err
	}
	tree, err := r.Tree(snapshot)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", revision, err)
	}
	return tree, nil
}

// resolve returns the content of a revision: a branch, a tag, HEAD or a commit's
// hash, with any "~N" and "^N" after it. Before the first commit, HEAD has no files.
func (r *Repo) resolve(revision string) (Snapshot, error) {
	if head, err := r.ref("HEAD"); revision == "HEAD" && head == "" && err == nil {
		return Snapshot{}, nil
	}
	var snapshot Snapshot
	commit, err := r.revision(revision)
	if err == nil {
		snapshot, err = r.snapshot(commit)
	}
	switch {
	case err == nil:
		return snapshot, nil
	case !errors.Is(err, errUnknown) && !errors.Is(err, errAbsent):
		return snapshot, fmt.Errorf("cannot read %s: %w", revision, err)
	case exists(r.commonDir, "shallow"):
		return snapshot, hint.With(fmt.Errorf("this clone is shallow, and lacks %s", revision),
			`fetch it with "git fetch --depth=1 origin BRANCH:refs/remotes/origin/BRANCH", or all history with "git fetch --unshallow"`,
			`in CI, set "fetch-depth: 0" for actions/checkout, or "GIT_DEPTH: 0" on GitLab`)
	}
	return snapshot, hint.With(fmt.Errorf("cannot find %s: %w", revision, errUnknown),
		`fetch it first; a remote's branch is named like "origin/main", and "git rev-parse" turns any other form into a hash`)
}

func (r *Repo) revision(revision string) (id, error) {
	cut := strings.LastIndexAny(revision, "~^")
	if cut < 0 {
		return r.named(revision)
	}
	n, err := strconv.ParseUint(cmp.Or(revision[cut+1:], "1"), 10, 16)
	if err != nil {
		return "", errUnknown
	}
	steps, parent := int(n), 0
	if revision[cut] == '^' {
		steps, parent = min(steps, 1), steps-1
	}
	commit, err := r.revision(revision[:cut])
	for ; err == nil && steps > 0; steps-- {
		var found object
		if _, found, err = r.peel(commit); err == nil {
			parents := r.headers(found, "parent")
			if parent >= len(parents) {
				return "", errUnknown
			}
			commit = parents[parent]
		}
	}
	return commit, err
}

// named refuses a name that has two meanings. Git would take a tag called
// "origin/main", which anyone who can push may make, for the branch.
func (r *Repo) named(name string) (id, error) {
	if whole := r.objects().parse(name); whole != "" {
		return whole, nil
	}
	refs := []string{"refs/" + name, "refs/tags/" + name, "refs/heads/" + name, "refs/remotes/" + name, "refs/remotes/" + name + "/HEAD"}
	if strings.HasPrefix(name, "refs/") || slices.Contains([]string{"HEAD", "FETCH_HEAD", "ORIG_HEAD", "MERGE_HEAD"}, name) {
		refs = []string{name}
	}
	var meanings []id
	for _, ref := range refs {
		if found, err := r.ref(ref); err != nil {
			return "", err
		} else if found != "" && !slices.Contains(meanings, found) {
			meanings = append(meanings, found)
		}
	}
	if digits := strings.ToLower(name); len(name) >= 4 && strings.Trim(digits, "0123456789abcdef") == "" {
		meanings = append(meanings, r.objects().complete(digits)...)
	}
	switch len(meanings) {
	case 0:
		return "", errUnknown
	case 1:
		return meanings[0], nil
	}
	return "", hint.With(errors.New("more than one branch, tag or commit has that name"), `give the whole hash, or a full name such as "refs/remotes/origin/main"`)
}

// peel follows annotated tags to what they name.
func (r *Repo) peel(name id) (id, object, error) {
	const mostTags = 32
	for range mostTags {
		found, err := r.objects().read(name)
		if err != nil || found.kind != "tag" {
			return name, found, err
		}
		name = append(r.headers(found, "object"), "")[0]
	}
	return "", object{}, errDamaged
}

func (r *Repo) snapshot(name id) (Snapshot, error) {
	name, found, err := r.peel(name)
	switch {
	case err != nil:
		return Snapshot{}, err
	case found.kind == "tree":
		return Snapshot{name}, nil
	case found.kind != "commit":
		return Snapshot{}, errNoTree
	}
	if trees := r.headers(found, "tree"); len(trees) > 0 && trees[0] != "" {
		return Snapshot{trees[0]}, nil
	}
	return Snapshot{}, errDamaged
}

// headers returns the objects that one header of a commit or tag names.
func (r *Repo) headers(o object, key string) []id {
	head, _, _ := strings.Cut(string(o.data), "\n\n")
	var named []id
	for line := range strings.SplitSeq(head, "\n") {
		if value, ok := strings.CutPrefix(line, key+" "); ok {
			named = append(named, r.objects().parse(value))
		}
	}
	return named
}

// Reaches reports whether commit is one of the tips, or in their history.
func (r *Repo) Reaches(tips []string, commit string) bool {
	var queue []id
	for _, tip := range tips {
		queue = append(queue, r.objects().parse(tip))
	}
	for seen := map[id]bool{}; len(queue) > 0 && queue[0].String() != commit; queue = queue[1:] {
		if !seen[queue[0]] {
			seen[queue[0]] = true
			found, _ := r.objects().read(queue[0]) // a shallow clone lacks some
			queue = append(queue, r.headers(found, "parent")...)
		}
	}
	return len(queue) > 0
}

// History returns at most limit commits, from the tips back.
func (r *Repo) History(limit int) []string { return r.Ancestry(limit, r.Tips()...) }

// Ancestry returns at most limit commits, from those given back.
func (r *Repo) Ancestry(limit int, commits ...string) []string {
	seen := map[string]bool{}
	for i := 0; i < len(commits) && len(commits) < limit; i++ {
		found, _ := r.objects().read(r.objects().parse(commits[i])) // a shallow clone lacks some
		for _, parent := range r.headers(found, "parent") {
			if name := parent.String(); !seen[name] {
				seen[name], commits = true, append(commits, name)
			}
		}
	}
	return commits[:min(len(commits), limit)]
}
