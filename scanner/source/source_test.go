package source_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/testenv/sourcetest"
	"github.com/doorseal/doorseal/internal/vfs"
	"github.com/doorseal/doorseal/scanner/source"
)

func tree(t *testing.T) *source.Tree {
	t.Helper()
	tree := sourcetest.Tree(t, txtar.Parse([]byte(`
-- a/b/File.json --
inner
-- a/top.json --
top
-- a/b/up -> .. --
-- node_modules/c/File.json --
-- link -> a/b --
-- through -> link/../top.json --
-- loop -> loop --
-- dangling -> nowhere --
-- out -> ../home/secret --
-- ~/secret --
secret
`)).Files)
	tree.WithHome, tree.SystemRoot = false, ""
	return tree
}

func TestReadFollowsLinksAsTheKernelDoes(t *testing.T) {
	tree := tree(t)
	for name, want := range map[string]string{"link/File.json": "a/b/File.json", "through": "a/top.json", "out": "~/secret"} {
		file, err := tree.Read(name)
		if err != nil || file.Real != want || tree.Outside(file.Real) != (name == "out") {
			t.Errorf("%s: got %+v, %v; want %s", name, file, err, want)
		}
	}
}

func TestReadSaysWhyNot(t *testing.T) {
	tree := tree(t)
	if err := os.Truncate(filepath.Join(tree.Dir, "a", "top.json"), source.MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]error{
		"loop": source.ErrLinkLoop, "dangling": fs.ErrNotExist, "a": source.ErrNotRegular, "a/top.json": source.ErrTooLarge,
		"a/b/File.json/below": fs.ErrNotExist,
	} {
		if _, err := tree.Read(name); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}

func TestTreeWithNoHostIsNeverLeft(t *testing.T) {
	sealed := &source.Tree{Project: tree(t).Project}
	for _, name := range []string{"out", "../home/secret", "~/secret", "/etc/hostname"} {
		if _, err := sealed.Read(name); !errors.Is(err, source.ErrLeavesTree) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestGlob(t *testing.T) {
	tree := tree(t)
	for pattern, want := range map[string][]string{
		"A/B/file.JSON":     {"a/b/File.json"},
		"{a,link}/*.json":   {"a/top.json", "link/File.json"},
		"a/**/*.json":       {"a/b/File.json", "a/top.json"},
		"**/c/*.json":       nil,
		"node_modules/*/F*": {"node_modules/c/File.json"},
	} {
		if got := tree.Glob(".", pattern, nil); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", pattern, got, want)
		}
	}
}

func TestWalkFollowsNoLink(t *testing.T) {
	var mutex sync.Mutex
	var dirs []string
	tree(t).Walk(func(dir string, _ []fs.DirEntry, _ error) {
		mutex.Lock()
		defer mutex.Unlock()
		dirs = append(dirs, dir)
	})
	if slices.Sort(dirs); !slices.Equal(dirs, []string{".", "a", "a/b"}) {
		t.Errorf("got %v", dirs)
	}
}

func TestJoin(t *testing.T) {
	tree := &source.Tree{Project: vfs.Folder("/home/u/p"), Dir: "/home/u/p", Home: "/home/u"}
	for _, c := range [][3]string{
		{"a", "../b", "b"}, {".", "../p/b", "b"}, {".", "../q", "~/q"}, {"a", "/home/u/p/b", "b"},
		{"a", "~/b", "~/b"}, {"~", "../v", "/home/v"}, {".", "./~/b", "./~/b"},
	} {
		if got := tree.Join(c[0], c[1]); got != c[2] {
			t.Errorf("Join(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestBraces(t *testing.T) {
	got := fspath.Braces("{a,b{,c}}/{d,e}")
	if slices.Sort(got); !slices.Equal(got, []string{"a/d", "a/e", "b/d", "b/e", "bc/d", "bc/e"}) {
		t.Errorf("got %v", got)
	}
}

func TestFold(t *testing.T) {
	if got := fspath.Fold(".Cur\u017for"); got != ".cursor" {
		t.Errorf("got %q", got)
	}
}

func TestAGlobThatComesBackGivesTheProjectsNames(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "project")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "a.sh"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	tree, err := source.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	if got := tree.Glob(".", "../*/a.sh", nil); !slices.Equal(got, []string{"a.sh"}) {
		t.Errorf("got %q", got)
	}
}
