package git

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/source"
)

func isPlugin(f *adapter.File) bool {
	return text.MatchAny("*plugins/* *extensions/*", f.Dir) || f.Tree.IsDir(source.Child(f.Dir, ".claude-plugin")) ||
		f.Tree.IsDir(source.Child(f.Dir, ".codex-plugin")) || f.Tree.IsFile(source.Child(f.Dir, "gemini-extension.json"))
}

// pins looks, from a plugin's HEAD, for signs that its checkout is not the commit
// that was asked for. Git prefers a branch to a commit of the same name.
func pins(f *adapter.File) {
	refs := references(f)
	current := strings.TrimSpace(f.Text)
	if branch, ok := strings.CutPrefix(current, "ref: "); ok {
		current = refs[branch]
		refs[branch] = current
	}
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		name := path.Base(ref)
		if text.MatchAny("refs/heads/"+name+" refs/remotes/origin/"+name, ref) && (name == "FETCH_HEAD" || isCommit(name) && refs[ref] != name) {
			f.Problem(0, fact.PinMismatch, "a branch is named "+name+", so checking that out gives the branch").Add(fact.PinMismatch)
			return
		}
	}
	if pin := installedCommit(f); isCommit(pin) && isCommit(current) && pin != current {
		f.Problem(0, fact.PinMismatch, "commit "+current[:12]+" is checked out, but "+pin[:12]+" was installed").Add(fact.PinMismatch)
	}
}

// references returns the commit of each branch.
func references(f *adapter.File) map[string]string {
	refs := map[string]string{}
	if packed, err := f.Tree.Read(f.Beside("packed-refs")); err == nil {
		for _, line := range doc.Lines(string(packed.Data), "#^") {
			commit, ref, _ := strings.Cut(line, " ")
			refs[ref] = commit
		}
	}
	for _, name := range f.Glob(f.Beside("refs"), "{heads,remotes/origin}/*") {
		if loose, err := f.Tree.Read(name); err == nil {
			refs[strings.TrimPrefix(name, source.Dir(f.Path)+"/")] = strings.TrimSpace(string(loose.Data))
		}
	}
	return refs
}

// installedCommit returns the commit that Claude Code recorded for the plugin.
func installedCommit(f *adapter.File) (commit string) {
	root, _, _ := strings.Cut(f.Path, "/plugins/")
	record, err := f.Tree.Read(root + "/plugins/installed_plugins.json")
	if err != nil {
		return ""
	}
	readings, _ := doc.JSON(text.Decode(record.Data)) // its own adapter reports a broken one
	for _, reading := range readings {
		reading.Root.Walk(func(n *doc.Node) {
			if dir := n.Get("installPath").Text(); dir != "" && f.Beside(dir) == f.Beside("..") {
				commit = n.Get("gitCommitSha").Text()
			}
		})
	}
	return commit
}

func isCommit(name string) bool {
	return (len(name) == 40 || len(name) == 64) && strings.Trim(name, "0123456789abcdef") == ""
}
