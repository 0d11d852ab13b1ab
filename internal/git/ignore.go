package git

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/doorseal/doorseal/internal/source"
)

// A pattern is one line of an ignore file.
type pattern struct {
	glob                       string
	negated, anchored, dirOnly bool
}

// Ignored reports whether git's ignore files cover a file. A repository that
// ignores the project's whole folder, as one in the home may, has no say in it.
func (r *Repo) Ignored(name string) bool {
	return r.ignored(r.full(name), false) && !r.ignored(r.prefix, true)
}

func (r *Repo) ignored(name string, isDir bool) bool {
	if name == "." || name == "/" {
		return false
	}
	if r.ignored(path.Dir(name), true) {
		return true
	}
	// The nearest file decides, and in it the last line.
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		for _, p := range slices.Backward(r.patternsOf(dir)) {
			subject := path.Base(name)
			if p.anchored {
				subject = strings.TrimPrefix(name, dir+"/")
			}
			if (isDir || !p.dirOnly) && doublestar.MatchUnvalidated(p.glob, subject) {
				return !p.negated
			}
		}
		if dir == path.Dir(dir) {
			return false
		}
	}
}

func (r *Repo) patternsOf(dir string) []pattern {
	patterns, known := r.patterns[dir]
	if !known {
		files := []string{filepath.Join(r.root, filepath.FromSlash(dir), ".gitignore")}
		if dir == "." {
			files = []string{UserIgnoreFile(), filepath.Join(r.commonDir, "info", "exclude"), files[0]}
		}
		for _, file := range files {
			patterns = append(patterns, parseIgnore(readText(file))...)
		}
		r.patterns[dir] = patterns
	}
	return patterns
}

// UserIgnoreFile returns where git looks by default for what this user ignores everywhere.
func UserIgnoreFile() string {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) {
		home, _ := os.UserHomeDir() // without one, there is no such file
		dir = filepath.Join(home, ".config")
	}
	return filepath.Join(dir, "git", "ignore")
}

func parseIgnore(text string) []pattern {
	// Stars multiply the work of matching, and no honest pattern has this many.
	const mostStars = 8
	var patterns []pattern
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if line = strings.TrimRight(line, " \r\n"); line == "" || line[0] == '#' || strings.Count(line, "*") > mostStars {
			continue
		}
		var p pattern
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.dirOnly = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		if strings.HasSuffix(line, "/**") {
			line += "/*" // for git, it covers what is in the folder and not the folder
		}
		p.glob = strings.ReplaceAll(strings.ReplaceAll(strings.TrimPrefix(line, "/"), "{", `\{`), "}", `\}`)
		patterns = append(patterns, p)
	}
	return patterns
}

// At is [Find] for a caller that needs only ignore files, which count in a plain folder too.
func At(dir string) *Repo {
	if r := Find(dir); r != nil {
		return r
	}
	r := newRepo(dir, dir, filepath.Join(dir, ".git"))
	r.tracked = func() (map[string]bool, error) { return nil, nil }
	return r
}

// LeavesOut reports whether "git add" would pass over a file, or over a folder and all that it holds.
func (r *Repo) LeavesOut(name string, isDir bool) bool {
	if !r.ignored(r.full(name), isDir) || r.ignored(r.prefix, true) || r.Tracked(name) {
		return false
	}
	if r.trackedFolders == nil {
		r.trackedFolders = map[string]bool{}
		tracked, _ := r.tracked() // Tracked has said that it can be read
		for file := range tracked {
			for dir := path.Dir(file); !r.trackedFolders[dir]; dir = path.Dir(dir) {
				r.trackedFolders[dir] = true
			}
		}
	}
	return !r.trackedFolders[source.Fold(r.full(name))]
}
