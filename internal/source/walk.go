package source

import (
	"io/fs"
	"path"
	"runtime"
	"sync"
)

// Walk calls visit with the entries of every folder of the project, but for the
// [Skipped] ones, from several goroutines at once. It follows no link.
func (t *Tree) Walk(visit func(dir string, entries []fs.DirEntry, err error)) {
	if t.Project == nil {
		return
	}
	var group sync.WaitGroup
	spare := make(chan struct{}, runtime.GOMAXPROCS(0)-1)
	var walk func(dir string)
	walk = func(dir string) {
		t.observeFolder(Walk, dir, "")
		entries, err := fs.ReadDir(t.Project, path.Clean(dir))
		t.recorder.noteWalk(dir, entries, Cause(err))
		t.count()
		visit(dir, entries, Cause(err))
		for _, entry := range entries {
			if !entry.IsDir() || Skipped(entry.Name()) {
				continue
			}
			child := Child(dir, entry.Name())
			if t.Prune != nil && t.Prune(child) {
				continue
			}
			select {
			case spare <- struct{}{}:
				group.Go(func() { walk(child); <-spare })
			default:
				walk(child)
			}
		}
	}
	walk(".")
	group.Wait()
}
