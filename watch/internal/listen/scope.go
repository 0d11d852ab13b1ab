package listen

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/fsnotify/fsnotify"

	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/readset"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/internal/vfs"
	"github.com/doorseal/doorseal/scanner/source"
)

// mostAdopted is how many new entries one event is followed to. More are left to a reading, for which no other scope waits.
const mostAdopted = 2000

// A Scope is all that one reading, such as the scan of a project, depended on.
type Scope struct {
	listener *Listener
	// notices says which new entries of a walked folder matter.
	notices   func(name string, kind fs.FileMode) bool
	onChange  func()
	interests map[string]*interest
	// earlier are the interests of the reading before, while the next one runs.
	earlier map[string]*interest
	changed bool
	deaf    error
}

// An interest is what a scope asked of one folder. Names are folded.
type interest struct {
	// names says of each whether its content matters, or only its presence.
	names    map[string]bool
	patterns []string
	walked   bool
}

// NewScope returns an empty scope. OnChange is called once at most from the start of one reading to the next, and must not block.
func (l *Listener) NewScope(notices func(name string, kind fs.FileMode) bool, onChange func()) *Scope {
	return &Scope{listener: l, notices: notices, onChange: onChange}
}

// Renew makes the scope that of a new reading, which must pass its looks to [Scope.Observe]. Readings must not overlap.
func (s *Scope) Renew(read func()) {
	mutex := &s.listener.mutex
	mutex.Lock()
	s.earlier, s.interests, s.changed, s.deaf = s.interests, make(map[string]*interest, len(s.interests)), false, nil
	mutex.Unlock()
	read()
	mutex.Lock()
	defer mutex.Unlock()
	for dir := range s.earlier {
		if s.interests[dir] == nil {
			s.leave(dir)
		}
	}
	s.earlier = nil
}

// Close gives up the scope's watches.
func (s *Scope) Close() { s.Renew(func() {}) }

// Deaf says why a change might go unheard, or is nil.
func (s *Scope) Deaf() error {
	s.listener.mutex.Lock()
	defer s.listener.mutex.Unlock()
	return s.deaf
}

// Observe watches what is about to be looked at.
func (s *Scope) Observe(look readset.Look) {
	s.listener.mutex.Lock()
	defer s.listener.mutex.Unlock()
	s.observe(look)
}

func (s *Scope) observe(look readset.Look) {
	l := s.listener
	f, in := l.folders[look.Dir], s.interests[look.Dir]
	if f == nil {
		f = &folder{}
		l.folders[look.Dir] = f
	}
	if in == nil {
		in = &interest{}
		s.interests[look.Dir] = in
		if s.earlier[look.Dir] == nil {
			f.scopes = append(f.scopes, s)
		}
	}
	in.add(look)
	switch err := l.watch(look.Dir, f); {
	case err == nil, s.deaf != nil:
	case l.broken != nil:
		s.deaf = fmt.Errorf("the system gives no file events (%w)", err)
	case isGone(err): // its parent will tell
	case errors.Is(err, fs.ErrPermission) && look.For != readset.Content: // nor can it be listed
	case errors.Is(err, syscall.ENOSPC):
		s.deaf = errors.New("the limit of file watches, fs.inotify.max_user_watches, is reached")
	default:
		s.deaf = fmt.Errorf("%s cannot be watched (%w)", look.Dir, err)
	}
}

func isGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EINVAL)
}

// adopt watches what has appeared in a walked folder, and reports whether it calls
// for a new reading. A build may make thousands of folders that hold nothing of note.
func (s *Scope) adopt(path string, kind fs.FileMode, room *int) bool {
	if *room--; *room < 0 || s.notices(filepath.Base(path), kind) {
		return true
	}
	if !kind.IsDir() || fspath.Skipped(filepath.Base(path)) || s.deaf != nil {
		return false
	}
	s.observe(readset.Look{For: readset.Walk, Dir: path})
	entries, err := vfs.Folder(path).ReadDir(".")
	return s.deaf != nil || err != nil && !isGone(err) || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return s.adopt(filepath.Join(path, entry.Name()), entry.Type(), room)
	})
}

func (s *Scope) wake() {
	if !s.changed {
		s.changed = true
		s.onChange()
	}
}

func (s *Scope) leave(dir string) {
	f := s.listener.folders[dir]
	delete(s.interests, dir)
	delete(s.earlier, dir)
	if f.scopes = slices.DeleteFunc(f.scopes, func(other *Scope) bool { return other == s }); len(f.scopes) == 0 {
		s.listener.unwatch(dir, f)
		delete(s.listener.folders, dir)
	}
}

func (in *interest) add(look readset.Look) {
	name := fspath.Fold(look.Name)
	switch {
	case look.For == readset.Walk:
		in.walked = true
	case look.For == readset.Search && strings.Contains(name, "*"):
		if !slices.Contains(in.patterns, name) {
			in.patterns = append(in.patterns, name)
		}
	default:
		if in.names == nil {
			in.names = map[string]bool{}
		}
		in.names[name] = in.names[name] || look.For == readset.Content
	}
}

func (in *interest) onlyWalked() bool { return in.names == nil && in.patterns == nil }

// covers reports whether an event may change an answer that the scope was given.
func (in *interest) covers(entry string, op fsnotify.Op) bool {
	name := fspath.Fold(entry)
	content, named := in.names[name]
	if op == fsnotify.Write {
		return content
	}
	return named || slices.ContainsFunc(in.patterns, func(pattern string) bool { return text.Match(pattern, name) })
}

// Expect tells a tree's observer of a file that is read by other means than the tree.
func Expect(tree *source.Tree, name string) {
	resolved, info, err := tree.Resolve(name)
	if path := tree.HostPath(resolved); err == nil && info.Mode().IsRegular() && path != "" && tree.Internal.Observe != nil {
		tree.Internal.Observe(readset.Look{For: readset.Content, Dir: filepath.Dir(path), Name: filepath.Base(path)})
	}
}
