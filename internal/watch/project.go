package watch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/internal/attest"
	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/scanner"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/watch/listen"
)

var errRemote = errors.New("its file system does not tell of other machines' writes")

// A project is a tree that the gate judges. A target that is no repository and has no
// seal is a parent: each project below it is judged alone, and the rest as one.
type project struct {
	Target
	*job
	w *watcher
	// children are by their name in the tree.
	children map[string]*project
	memory   *memory
	// knownSince is set for a project that appeared under a parent which was watched already, and says since when.
	knownSince time.Time
	findings   ledger
	// busySince is when git was first found at work, if it still is.
	busySince time.Time
}

func notices(name string, kind fs.FileMode) bool {
	return name == attest.LockName || scanner.Notices(name, kind)
}

func (w *watcher) addProject(target Target, parent *project) *project {
	p := &project{Target: target, w: w, children: map[string]*project{}, findings: ledger{}}
	if parent != nil && !parent.memory.blank {
		p.knownSince = parent.memory.Since
	}
	p.job = w.add(target.Path, p.scan)
	return p
}

func (p *project) scan(ctx context.Context) error {
	p.host().Expect(filepath.ToSlash(p.Path)) // so that it may be deleted, made again or linked elsewhere
	tree, err := p.Open()
	if err != nil {
		p.keepChildren(nil)
		if _, gone := os.Stat(p.Path); errors.Is(gone, fs.ErrNotExist) {
			p.findings = ledger{}
			return nil
		}
		return err
	}
	tree.Observe, p.remote = p.scope.Observe, listen.Remote(p.Path)
	p.w.writers.Cover(p.Path)
	if p.memory == nil {
		p.memory = p.w.recall(p.Path, tree.Project == nil)
		if p.memory.blank && !p.knownSince.IsZero() {
			p.memory.blank, p.memory.Since = false, p.knownSince
		}
	}
	if folder, err := advisory.Folder(); err == nil {
		p.host().Glob(filepath.ToSlash(folder), "index", nil) // an import is a reason to look again
	}
	children := p.splitOff(tree)
	options := p.w.Gate
	options.Seen = p.memory.seen
	git := gitIn(tree)
	result, err := gate.Check(ctx, tree, options)
	if err != nil {
		return err
	}
	for _, name := range result.Sought {
		tree.Expect(name)
	}
	for _, file := range result.Files {
		tree.Expect(file.Path)
	}
	p.keepChildren(children())
	if p.waitsFor(git) {
		return nil
	}
	p.tell(ctx, tree, result)
	return p.w.keep(p.memory)
}

// splitOff has the tree of a parent leave out the projects in it. The function
// returned names them, once the tree has been walked.
func (p *project) splitOff(tree *source.Tree) func() []string {
	var mutex sync.Mutex
	var children []string
	host, record := p.host(), filepath.ToSlash(attest.RecordPath(tree))
	host.Expect(record)
	if tree.Project != nil && !isProject(tree, ".") {
		host.Glob(path.Dir(record), "*.json", nil) // a seal that is kept only there makes a project too
		tree.Prune = func(dir string) bool {
			// One that was a project stays so, or the end of its seal would go untold.
			if !isProject(tree, dir) && !exists(p.w.store.path(memoryName(p.below(dir), false))) {
				return false
			}
			mutex.Lock()
			defer mutex.Unlock()
			children = append(children, dir)
			return true
		}
	}
	return func() []string { slices.Sort(children); return children }
}

func isProject(tree *source.Tree, dir string) bool {
	has := func(name string) bool { _, _, err := tree.Resolve(source.Child(dir, name)); return err == nil }
	return has(".git") || has(attest.LockName) || exists(attest.RecordPath(&source.Tree{Project: tree.Project, Dir: tree.HostPath(dir)}))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (p *project) below(name string) string { return filepath.Join(p.Path, filepath.FromSlash(name)) }

// keepChildren makes the projects with these sorted names the children.
func (p *project) keepChildren(names []string) {
	for name, child := range p.children {
		if _, kept := slices.BinarySearch(names, name); !kept {
			child.keepChildren(nil)
			p.w.remove(child.job)
			p.w.forget(child.memory)
			delete(p.children, name)
		}
	}
	for _, name := range names {
		if p.children[name] == nil {
			dir := p.below(name)
			open := func() (*source.Tree, error) { return source.Open(dir) }
			p.children[name] = p.w.addProject(Target{Open: open, Path: dir, Prefix: path.Join(p.Prefix, name)}, p)
		}
	}
}
