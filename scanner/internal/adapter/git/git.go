// Package git reads git's config and hooks. It parses them itself, because asking
// git would run what they name.
package git

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/doorseal/doorseal/internal/stub"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
	"github.com/doorseal/doorseal/scanner/source"
)

// plugins are the folders in the home that hold a checkout of each of an agent's plugins.
const plugins = "~/{.claude/plugins,.codex/plugins,.copilot/installed-plugins,.gemini/extensions}/{*,*/*,*/*/*,*/*/*/*}"

// Adapter describes git.
var Adapter = adapter.Adapter{Tool: "git", Title: "Git", Ignores: isPlainHead, Files: adapter.Files{
	".git":                              pointer,
	".git/{config,commondir}":           ownFile,
	".git/config.worktree":              ownFile,
	".git/hooks/*":                      func(f *adapter.File) { repository{}.hook(f) },
	".git/HEAD":                         head,
	"HEAD":                              buried,
	"{.githooks,.git-hooks}/*":          Hook,
	plugins + "/.git/HEAD":              pins,
	"~/{.gitconfig,.config/git/config}": global,
	"{$GIT_CONFIG_GLOBAL,$GIT_CONFIG_SYSTEM}":                                 global,
	"{/etc,/usr/local/etc,/opt/homebrew/etc,$ProgramFiles/Git/etc}/gitconfig": global,
}}

// A repository is what the files of one git folder have in common.
type repository struct {
	// workTree is where relative paths in the config start.
	workTree string
	// buried is set for a git folder that is itself among the project's files, so that a clone brings it along.
	buried bool
}

// claim marks a file as this user's own, unless it came with the project.
func (r repository) claim(f *adapter.File) {
	if f.Scope == fact.Project && !r.buried {
		f.Scope = fact.Personal
	}
}

func global(f *adapter.File) { repository{workTree: "~"}.config(f) }

func ownFile(f *adapter.File) {
	if r := (repository{workTree: f.Dir}); strings.EqualFold(path.Base(f.Path), "commondir") {
		r.common(f)
	} else {
		r.config(f)
	}
}

func head(f *adapter.File) {
	r := repository{workTree: f.Dir}
	r.claim(f)
	r.modules(f, f.Beside("modules"), 0)
	if isPlugin(f) {
		pins(f)
	}
}

// pointer follows the ".git" file of a linked work tree or a submodule.
func pointer(f *adapter.File) {
	if dir, ok := strings.CutPrefix(f.Text, "gitdir:"); ok {
		dir = f.Beside(strings.TrimSpace(dir))
		repository{workTree: f.Dir, buried: source.InProject(dir) && !strings.Contains("/"+dir+"/", "/.git/") && f.Dir != "."}.folder(f, dir)
	}
}

// isPlainHead spares reading a file called HEAD that is in no git folder.
func isPlainHead(tree *source.Tree, name string) bool {
	dir := source.Dir(name)
	return strings.EqualFold(path.Base(name), "HEAD") && !strings.EqualFold(path.Base(dir), ".git") &&
		!tree.IsFile(source.Child(dir, "config")) && !tree.IsFile(source.Child(dir, "commondir")) && !tree.IsDir(source.Child(dir, "hooks"))
}

// buried reads a bare repository in the tree, which git obeys in any command that is run inside it.
func buried(f *adapter.File) { repository{workTree: f.Dir, buried: true}.folder(f, f.Dir) }

func (r repository) folder(f *adapter.File, dir string) {
	f.Include(source.Child(dir, "config"), r.config)
	f.Include(source.Child(dir, "config.worktree"), r.config)
	f.Include(source.Child(dir, "commondir"), r.common)
	r.hooks(f, source.Child(dir, "hooks"))
}

func (r repository) common(f *adapter.File) { r.folder(f, f.Beside(strings.TrimSpace(f.Text))) }

// modules finds the git folders of submodules, whose names may hold slashes.
func (r repository) modules(f *adapter.File, dir string, depth int) {
	entries, _ := f.Tree.ReadDir(dir) // most repositories have none
	for _, entry := range entries {
		switch child := source.Child(dir, entry.Name()); {
		case depth >= flow.MaxHops:
			f.Problem(0, fact.PastLimit, "its submodules are nested more than 32 deep")
			return
		case f.Tree.IsFile(source.Child(child, "config")):
			r.folder(f, child)
			if entry.IsDir() {
				r.modules(f, source.Child(child, "modules"), depth+1)
			}
		case entry.IsDir():
			r.modules(f, child, depth+1)
		}
	}
}

// hooks reads a folder of hooks. Hook managers put the same stub under every name, and one stands for all.
func (r repository) hooks(f *adapter.File, dir string) {
	seen := map[string]bool{}
	for _, name := range f.Glob(dir, "*") {
		if IsEvent(path.Base(name)) {
			f.Include(name, func(hook *adapter.File) {
				if !seen[hook.Text] || !strings.Contains(hook.Text, "$0") {
					seen[hook.Text] = true
					r.hook(hook)
				}
			})
		}
	}
}

func (r repository) hook(f *adapter.File) {
	if strings.Contains("/"+f.Path, "/.git/") || strings.Contains(f.Path, "/_/") || !source.InProject(f.Path) {
		r.claim(f)
	} else if f.Scope == fact.Personal && text.MatchAny(".githooks .git-hooks .husky", path.Base(source.Dir(f.Path))) {
		f.Scope = fact.Project // as for a teammate whose own config does not name the folder
	}
	Hook(f)
}

// Hook reads a script that is named after the event that it runs on.
func Hook(f *adapter.File) {
	if event := strings.ToLower(path.Base(f.Path)); IsEvent(event) && !isEmpty(f) {
		f.Code(Trigger(event), "").Add(fact.GitHook)
	}
}

// isEmpty reports whether a hook does nothing, or nothing but run doorseal.
func isEmpty(f *adapter.File) bool {
	if _, wrapper := stub.OriginalHook(f.Path, string(f.Data), func(string) string { return "" }); wrapper {
		f.Peek(f.Path + stub.Aside)
		_, _, err := f.Tree.Resolve(f.Path + stub.Aside)
		return errors.Is(err, fs.ErrNotExist)
	}
	return strings.TrimSpace(f.Text) == ""
}

// IsEvent reports whether git has a hook of that name.
func IsEvent(name string) bool {
	return !strings.Contains(name, ".") && text.MatchAny("pre-* post-* *-msg update reference-transaction push-to-checkout proc-receive "+
		"sendemail-validate fsmonitor-watchman p4-*", strings.ToLower(name))
}

// Trigger names an event in facts.
func Trigger(event string) string { return "git " + event + " hook" }
