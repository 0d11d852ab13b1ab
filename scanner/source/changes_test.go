package source_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/doorseal/doorseal/internal/vfs"
	"github.com/doorseal/doorseal/scanner/source"
)

func TestWithChanges(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{"kept": {}, "gone/a": {}, "emptied/a": {}, "edited": {}, "open/a": {}}); err != nil {
		t.Fatal(err)
	}
	changes := source.Changes{filepath.Join(dir, "gone"): nil, filepath.Join(dir, "emptied"): nil}
	for _, name := range []string{"edited", "emptied/b", "new/deep/c", "open/b"} {
		changes[filepath.Join(dir, name)] = &source.File{Data: []byte("new"), Mode: 0o644}
	}
	changed := (&source.Tree{Project: vfs.Folder(dir), Dir: dir}).With(changes).Project
	var got []string
	err := fs.WalkDir(changed, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(changed, name)
		got = append(got, name+"="+string(data))
		return err
	})
	slices.Sort(got)
	want := []string{"edited=new", "emptied/b=new", "kept=", "new/deep/c=new", "open/a=", "open/b=new"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
	if _, err := fs.ReadLink(changed, "edited"); err == nil {
		t.Error("a file reads as a link")
	}

	// Outside the project, each path is a file system of its own.
	home := (&source.Tree{Home: dir}).With(changes)
	for name, want := range map[string]bool{"kept": true, "gone/a": false, "emptied/a": false, "new/deep/c": true} {
		if _, err := home.Read("~/" + name); (err == nil) != want {
			t.Errorf("~/%s: %v", name, err)
		}
	}
}
