package source

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/text"
)

// maxGlobDirs bounds a search through links that multiply folders without a loop.
const maxGlobDirs = 200_000

// ErrTooManyFolders ends such a search.
var ErrTooManyFolders = errors.New("its links lead to more than 200,000 folders")

// ReadDir lists a folder by name, following links.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) { return t.list(name, "*") }

type listing struct {
	entries []fs.DirEntry
	err     error
}

func byName(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) }

// list lists a folder for a caller that wants only the names that fit a pattern.
func (t *Tree) list(name, pattern string) ([]fs.DirEntry, error) {
	resolved, info, err := t.Resolve(name)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fs.ErrNotExist
	}
	t.observeFolder(Search, resolved, pattern)
	if cached, ok := t.listings.Load(resolved); ok {
		return cached.(listing).entries, cached.(listing).err
	}
	fsys, inner, err := t.locate(resolved)
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(fsys, inner)
	slices.SortFunc(entries, byName)
	first, _ := t.listings.LoadOrStore(resolved, listing{entries, Cause(err)})
	return first.(listing).entries, first.(listing).err
}

// Glob returns what fits pattern under dir, folders included. It follows links,
// and ignores letter case, as macOS and Windows do. A pattern may hold "*",
// "**" and "{a,b}". Folders that cannot be listed go to failed, which may be nil.
func (t *Tree) Glob(dir, pattern string, failed func(name string, err error)) []string {
	g := globber{tree: t, failed: failed}
	for _, alternative := range Braces(pattern) {
		g.search(dir, strings.Split(Fold(alternative), "/"), nil)
	}
	slices.Sort(g.found)
	return slices.Compact(g.found)
}

type globber struct {
	tree    *Tree
	failed  func(string, error)
	found   []string
	visited int
}

// search matches parts below dir. Above holds the real folders that "**" passed.
func (g *globber) search(dir string, parts, above []string) {
	if len(parts) == 0 {
		g.found = append(g.found, dir)
		return
	}
	if parts[0] == "." || parts[0] == ".." || parts[0] == "" {
		g.search(g.tree.Join(dir, "./"+parts[0]), parts[1:], above)
		return
	}
	entries, err := g.tree.list(dir, parts[0])
	if g.visited++; g.visited > maxGlobDirs {
		entries, err = nil, ErrTooManyFolders
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && g.failed != nil && g.visited <= maxGlobDirs+1 {
		g.failed(dir, err)
	}
	if parts[0] == "**" {
		g.descend(dir, entries, parts, above)
		return
	}
	for _, entry := range entries {
		if text.Match(parts[0], Fold(entry.Name())) {
			g.search(Child(dir, entry.Name()), parts[1:], above)
		}
	}
}

func (g *globber) descend(dir string, entries []fs.DirEntry, parts, above []string) {
	resolved, _, _ := g.tree.Resolve(dir)
	if len(entries) == 0 || slices.Contains(above, resolved) {
		return
	}
	rest := parts[1:]
	if len(rest) == 0 {
		rest = []string{"*"}
	}
	g.search(dir, rest, above)
	for _, entry := range entries {
		if (entry.IsDir() || entry.Type()&fs.ModeSymlink != 0) && !Skipped(entry.Name()) {
			g.search(Child(dir, entry.Name()), parts, append(above, resolved))
		}
	}
}

// Child returns the name of an entry of dir.
func Child(dir, entry string) string {
	if dir == "." {
		return inProject(entry)
	}
	return strings.TrimSuffix(dir, "/") + "/" + entry
}

// Skipped reports whether a search of "every folder" leaves this one out. No tool
// takes a project's config from these, and a file in them that is named is still read.
func Skipped(name string) bool { return name == ".git" || name == "node_modules" }

// Fold maps the names that a case-insensitive file system takes as one to the same string.
func Fold(name string) string {
	for i := range len(name) {
		if name[i] >= 0x80 {
			return strings.ToLower(strings.ToUpper(name)) // "ſ" is an "s" there
		}
	}
	return strings.ToLower(name)
}

// Braces expands every "{a,b}" in a pattern. One with very many is left as it is.
func Braces(pattern string) []string {
	const mostGroups = 10
	if groups := strings.Count(pattern, "{"); groups == 0 || groups > mostGroups || len(pattern) > 4096 {
		return []string{pattern}
	}
	return expandBraces(nil, "", pattern)
}

// expandBraces appends each expansion of rest to all, with done in front.
func expandBraces(all []string, done, rest string) []string {
	const most = 1024
	start := strings.IndexByte(rest, '{')
	choices, from, depth := make([]string, 0, 8), start+1, 0
	for i := from; start >= 0 && i < len(rest); i++ {
		switch c := rest[i]; {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ',' && depth == 0:
			choices, from = append(choices, rest[from:i]), i+1
		case c == '}':
			done += rest[:start]
			for _, choice := range append(choices, rest[from:i]) {
				if len(all) < most {
					all = expandBraces(all, done, choice+rest[i+1:])
				}
			}
			return all
		}
	}
	return append(all, done+rest)
}

// Ext returns a name's extension in lower case, with its dot.
func Ext(name string) string { return strings.ToLower(path.Ext(name)) }
