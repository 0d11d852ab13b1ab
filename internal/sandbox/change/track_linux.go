package change

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/doorseal/doorseal/internal/git"
	"github.com/doorseal/doorseal/internal/source"
)

// A Tracker finds what changed in a folder since it was made, and reads only the files that did. In
// an overlay it looks where the upper layer has something. Elsewhere it compares every inode and time.
type Tracker struct {
	dir     string
	overlay *Overlay
	copyOut Patterns
	start   map[string]stamp // without an overlay
	refs    map[string]string
	// repo is as of the last report.
	repo atomic.Pointer[git.Repo]
}

// A stamp differs after any write, since no command can set the change time.
type stamp struct {
	kind         Kind
	mode         fs.FileMode
	size         int64
	inode        uint64
	mtime, ctime syscall.Timespec
}

// Track notes the state of dir, which may be that of an overlay. What git ignores is followed only
// where copyOut covers it.
func Track(dir string, overlay *Overlay, copyOut Patterns) (t *Tracker, err error) {
	t = &Tracker{dir: dir, overlay: overlay, copyOut: copyOut, refs: git.At(dir).Local()}
	t.repo.Store(git.At(dir))
	if overlay == nil {
		t.start, err = t.survey(dir, nil)
	}
	return t, err
}

// survey stamps what is in root, or the part of it that is touched.
func (t *Tracker) survey(root string, part *touched) (map[string]stamp, error) {
	stamps, repo := map[string]stamp{}, git.At(root)
	var walk func(dir string, part *touched) ([]fs.DirEntry, error)
	walk = func(dir string, part *touched) ([]fs.DirEntry, error) {
		entries, part, err := part.list(source.Folder(root), dir)
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			if name == ".git" {
				continue
			}
			s := stampOf(entry)
			if entry.Name() == ".git" {
				s = stamp{kind: Ignored}
			} else if repo.LeavesOut(name, entry.IsDir()) && !t.copyOut.Cover(name) {
				// What is asked for may lie deeper.
				if entry.IsDir() && len(t.copyOut) > 0 {
					if inner, err := walk(name, part); err == nil && keepAskedFor(stamps, name, inner) {
						stamps[name] = s
						continue
					}
				}
				s.kind = Ignored
			}
			if s.kind == Folder {
				if _, err := walk(name, part); err != nil {
					s.kind = Unreadable
				}
			}
			stamps[name] = s
		}
		return entries, err
	}
	_, err := walk(".", part)
	return stamps, err
}

// keepAskedFor forgets the ignored entries of an ignored folder, and reports whether others remain.
func keepAskedFor(stamps map[string]stamp, dir string, entries []fs.DirEntry) (remain bool) {
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if s, ok := stamps[name]; ok && s.kind != Ignored {
			remain = true
		} else {
			delete(stamps, name)
		}
	}
	return remain
}

func stampOf(entry fs.DirEntry) stamp {
	if entry.IsDir() {
		return stamp{kind: Folder}
	}
	info, err := entry.Info()
	if err != nil {
		return stamp{kind: Unreadable}
	}
	stat := info.Sys().(*syscall.Stat_t)
	s := stamp{Special, info.Mode().Perm(), info.Size(), stat.Ino, stat.Mtim, stat.Ctim}
	switch info.Mode().Type() {
	case 0:
		s.kind = File
	case fs.ModeSymlink:
		s.kind = Link
	}
	return s
}

// changes returns the stamps that are not as at the start.
func (t *Tracker) changes() (map[string]stamp, error) {
	start, part := t.start, (*touched)(nil)
	if t.overlay != nil {
		var err error
		part = &touched{t.overlay.Upper, map[string][]string{}}
		if start, err = t.survey(t.overlay.Lower, part); err != nil {
			return nil, err
		}
	}
	now, err := t.survey(t.dir, part)
	changed := map[string]stamp{}
	for name, s := range now {
		// The inodes of two mounts do not compare, so there a file that is touched has changed.
		if s != start[name] || part != nil && s.inode != 0 {
			changed[name] = s
		}
	}
	for name, old := range start {
		above := name
		for above != "." && now[above].kind == "" {
			above = path.Dir(above)
		}
		// What lies in a folder that was not listed is not known to be gone.
		if kind := now[above].kind; above != name && old.kind != Ignored && kind != Ignored && kind != Unreadable {
			changed[name] = stamp{kind: Absent}
		}
	}
	return changed, err
}

// Report writes all changes since the start. If they still have the stamp known, it writes only the end.
func (t *Tracker) Report(w io.Writer, known string) error {
	changed, err := t.changes()
	if err != nil {
		return err
	}
	end := Entry{Kind: End, Refs: t.movedRefs()}
	end.Stamp = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, changed, end.Refs))) // maps are printed in order
	if end.Stamp == known {
		clear(changed)
	}
	out, room := bufio.NewWriterSize(w, 64<<10), int64(MaxTotal*3/4)
	lines := json.NewEncoder(out)
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		entry, content := t.read(name, changed[name], min(room, MaxFile))
		if err := lines.Encode(entry); err != nil {
			return err
		}
		if _, err := out.Write(content); err != nil {
			return err
		}
		room -= entry.Size
	}
	if err := lines.Encode(end); err != nil {
		return err
	}
	return out.Flush()
}

func (t *Tracker) movedRefs() (moved []Ref) {
	repo := git.At(t.dir)
	t.repo.Store(repo)
	now := repo.Local()
	for _, name := range slices.Sorted(maps.Keys(now)) { // branches come before tags, of which a fetch can bring any number
		if now[name] != t.refs[name] && len(moved) < maxRefs {
			moved = append(moved, Ref{name, t.refs[name], now[name]})
		}
	}
	return moved
}

// Object writes a git object that a report has led to, as it is hashed.
func (t *Tracker) Object(w io.Writer, name string) error {
	raw, err := t.repo.Load().Raw(name)
	if err == nil {
		_, err = w.Write(raw)
	}
	return err
}

func (t *Tracker) read(name string, s stamp, limit int64) (Entry, []byte) {
	entry := Entry{Kind: s.kind, Path: Name(name), Mode: s.mode}
	var content []byte
	var err error
	switch {
	case s.kind == Link:
		var target string
		target, err = os.Readlink(path.Join(t.dir, name))
		entry.Target = Name(target)
	case s.kind == File && s.size <= limit:
		content, err = readUpTo(path.Join(t.dir, name), limit+1)
		entry.Size = int64(len(content))
	}
	switch {
	case err != nil:
		return Entry{Kind: Unreadable, Path: entry.Path}, nil
	case s.kind == File && max(s.size, entry.Size) > limit:
		return Entry{Kind: Oversized, Path: entry.Path}, nil
	}
	return entry, content
}

func readUpTo(name string, limit int64) ([]byte, error) {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
