package listen

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/doorseal/doorseal/internal/readset"
	"github.com/doorseal/doorseal/internal/vfs"
	"github.com/doorseal/doorseal/scanner/source"
)

// A rig is a scope over a folder, whose reading walks it and reads "config".
type rig struct {
	*testing.T
	dir      string
	listener *Listener
	scope    *Scope
	// fence is another scope, which wakes once all earlier events have been handled.
	fence *Scope
	// woken and passed get a value when the scope and the fence wake.
	woken, passed chan bool
}

func newRig(t *testing.T, dirs ...string) *rig {
	if runtime.GOOS != "linux" {
		t.Skip("only inotify keeps the events of all folders in order")
	}
	r := &rig{T: t, dir: t.TempDir(), listener: New(), woken: make(chan bool, 100), passed: make(chan bool, 1)}
	go r.listener.Run(func(err error) { t.Error(err) })
	t.Cleanup(func() { r.must(r.listener.Close()) })
	notices := func(name string, _ fs.FileMode) bool { return name == "noticed" }
	r.scope = r.listener.NewScope(notices, func() { r.woken <- true })
	r.fence = r.listener.NewScope(notices, func() { r.passed <- true })
	for _, dir := range dirs {
		r.must(os.MkdirAll(r.path(dir), 0o755))
	}
	r.write("config")
	r.read()
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) write(name string) {
	r.must(errors.Join(os.MkdirAll(filepath.Dir(r.path(name)), 0o755), os.WriteFile(r.path(name), []byte("x"), 0o644)))
}

func (r *rig) read() {
	r.scope.Renew(func() {
		tree := &source.Tree{Project: vfs.Folder(r.dir), Dir: r.dir, Internal: readset.Taps{Observe: r.scope.Observe}}
		tree.Walk(func(string, []fs.DirEntry, error) {})
		Expect(tree, "config")
	})
}

// changed handles every event so far, and reads again if they call for it.
func (r *rig) changed() bool {
	post := r.TempDir()
	r.fence.Renew(func() { r.fence.Observe(readset.Look{For: readset.Presence, Dir: post, Name: "post"}) })
	r.must(os.Mkdir(filepath.Join(post, "post"), 0o755))
	<-r.passed
	changed := len(r.woken) > 0
	for len(r.woken) > 0 {
		<-r.woken
	}
	if changed {
		r.read()
	}
	return changed
}

func TestOnlyWhatWasLookedAtWakesAScope(t *testing.T) {
	r := newRig(t, "src")
	for _, step := range []struct {
		file  string
		wakes bool
	}{
		// One new folder at a time: a folder that is adopted before its own event arrives passes for a replaced one.
		{"src/main.go", false}, {"build/out", false}, {"build/a/out", false}, {"build/a/b/out", false}, {"node_modules/noticed", false},
		{"config", true}, {"build/a/b/noticed", true}, {"c/d/noticed", true},
	} {
		if r.write(step.file); r.changed() != step.wakes {
			t.Errorf("%s: want %v", step.file, step.wakes)
		}
	}
	r.scope.Close()
	if r.fence.Close(); len(r.listener.folders) > 0 || len(r.listener.watcher.WatchList()) > 0 {
		t.Errorf("still watched: %v", r.listener.watcher.WatchList())
	}
}

func TestAFolderIsHeardUnderItsNewName(t *testing.T) {
	for _, readFirst := range []bool{false, true} {
		r := newRig(t, "old/deep")
		r.must(errors.Join(os.Mkdir(r.path("new"), 0o755), os.Rename(r.path("old"), r.path("new/moved"))))
		if readFirst {
			r.read()
		}
		r.changed()
		if r.write("new/moved/deep/noticed"); !r.changed() {
			t.Errorf("deaf, with a reading before the move was heard of: %v", readFirst)
		}
	}
}

func TestAChangeDuringAReadingWakesItsScope(t *testing.T) {
	r := newRig(t, "src")
	r.scope.Renew(func() {
		r.write("src/noticed") // where only the reading before has looked
		r.scope.Observe(readset.Look{For: readset.Content, Dir: r.dir, Name: "config"})
		r.write("config")
		<-r.woken
	})
}

func TestAWalkedFolderWhoseModeChangesIsReadAgain(t *testing.T) {
	r := newRig(t, "src")
	r.must(os.Chmod(r.path("src"), 0o700))
	if !r.changed() {
		t.Error("it went unheard")
	}
}

// The library reports an error for such a folder, and holds its lock until that is taken.
func TestFoldersThatAreMovedAndDeletedDuringAReadingStopNothing(t *testing.T) {
	r := newRig(t)
	r.scope.Renew(func() {
		for range 200 {
			r.must(os.Mkdir(r.path("old"), 0o755))
			r.scope.Observe(readset.Look{For: readset.Walk, Dir: r.dir})
			r.scope.Observe(readset.Look{For: readset.Walk, Dir: r.path("old")})
			r.must(errors.Join(os.Rename(r.path("old"), r.path("new")), os.Remove(r.path("new"))))
		}
	})
	r.read()
	r.changed()
	if r.write("config"); !r.changed() {
		t.Error("deaf")
	}
}
