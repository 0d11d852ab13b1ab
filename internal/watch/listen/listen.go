// Package listen turns file events into "this must be read again". It knows no
// file by name: it watches whatever a [source.Tree] says it is about to look at,
// so nothing can change unheard between the look and the watch.
package listen

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/doorseal/doorseal/internal/source"
)

// backlog is how many events wait, beside the kernel's own queue, while a scan runs.
const backlog = 1 << 15

// A Listener holds the watches of all its scopes. Only [Scope.Observe] may be called from several goroutines.
type Listener struct {
	// notices says which new entries of a walked folder matter.
	notices func(name string, kind fs.FileMode) bool
	watcher *fsnotify.Watcher
	// broken says why there is no watcher.
	broken error

	mutex   sync.Mutex
	folders map[string]*folder
	// woken is set when a scope has changed, and moved when a watched folder was renamed.
	woken, moved bool
}

// A folder is one that some scope has looked into.
type folder struct {
	watched bool
	scopes  []*Scope
}

// New returns a listener. Where the system gives no file events, its scopes are deaf.
func New(notices func(name string, kind fs.FileMode) bool) *Listener {
	watcher, err := fsnotify.NewBufferedWatcher(backlog)
	return &Listener{notices: notices, watcher: watcher, broken: err, folders: map[string]*folder{}}
}

// Close ends all watches.
func (l *Listener) Close() error {
	if l.broken != nil {
		return nil
	}
	return l.watcher.Close()
}

// Wait handles events until a scope changes, the deadline passes or ctx ends. It
// always handles those that have arrived. After an error, events may have been
// lost, and every scope has been told that it changed.
func (l *Listener) Wait(ctx context.Context, deadline time.Time) error {
	var events chan fsnotify.Event
	var failures chan error
	if l.broken == nil {
		events, failures = l.watcher.Events, l.watcher.Errors
	}
	timer := time.NewTimer(time.Until(deadline))
	defer timer.Stop()
	for l.woken = false; !l.woken; {
		select {
		case event := <-events:
			l.handle(event)
		case err := <-failures:
			if err := l.fail(err); err != nil {
				return err
			}
		case <-timer.C:
			l.woken = true
		case <-ctx.Done():
			return nil
		}
		for range len(events) {
			l.handle(<-events)
		}
		l.mend()
	}
	return nil
}

// fail starts afresh, as the events lost may have moved any folder.
func (l *Listener) fail(err error) error {
	if isGone(err) {
		return nil // the library tidied up after a folder that was moved and then deleted
	}
	for dir, f := range l.folders {
		l.unwatch(dir, f)
		f.wake()
	}
	if errors.Is(err, fsnotify.ErrEventOverflow) {
		return errors.New("the system's queue of file events overflowed")
	}
	return err
}

func (l *Listener) handle(event fsnotify.Event) {
	path := filepath.Clean(event.Name)
	if f := l.folders[path]; f != nil && event.Has(fsnotify.Create|fsnotify.Remove|fsnotify.Rename) {
		l.replaced(path, f, event)
	}
	parent := l.folders[filepath.Dir(path)]
	if parent == nil {
		return
	}
	for _, s := range parent.scopes {
		switch in := s.interests[filepath.Dir(path)]; {
		case s.changed:
		case in.covers(filepath.Base(path), event.Op):
			s.wake()
		case in.walked && event.Has(fsnotify.Create):
			if info, err := os.Lstat(path); err == nil && s.adopt(path, info.Mode().Type()) {
				s.wake()
			}
		}
	}
}

// replaced forgets a folder that is no longer the one that was watched. A watch
// follows its folder when that moves, and would go on under the old name.
func (l *Listener) replaced(path string, f *folder, event fsnotify.Event) {
	forget := func(dir string, f *folder) {
		l.unwatch(dir, f)
		_, err := os.Lstat(dir)
		for _, s := range slices.Clone(f.scopes) {
			if err == nil || !s.interests[dir].onlyWalked() {
				s.wake()
			}
			s.leave(dir)
		}
	}
	forget(path, f)
	if event.Op == fsnotify.Remove {
		return // it was empty
	}
	l.moved = true
	for dir, below := range l.folders {
		if len(dir) > len(path) && os.IsPathSeparator(dir[len(path)]) && strings.HasPrefix(dir, path) {
			forget(dir, below)
		}
	}
}

// mend finds the watches that ended with a moved folder's: one that was asked for under
// the new name, before the move was heard of, is the same watch to the kernel.
func (l *Listener) mend() {
	if !l.moved {
		return
	}
	l.moved = false
	live := l.watcher.WatchList()
	slices.Sort(live)
	for dir, f := range l.folders {
		if _, found := slices.BinarySearch(live, dir); f.watched && !found {
			f.watched = false
			f.wake()
		}
	}
}

func (l *Listener) watch(dir string, f *folder) error {
	if f.watched || l.broken != nil {
		return l.broken
	}
	err := l.watcher.Add(dir)
	f.watched = err == nil
	return source.Cause(err)
}

func (l *Listener) unwatch(dir string, f *folder) {
	if f.watched {
		f.watched = false
		_ = l.watcher.Remove(dir) // it may have ended with its folder
	}
}

func (f *folder) wake() {
	for _, s := range f.scopes {
		s.wake()
	}
}
