package change

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/doorseal/doorseal/internal/git"
	"github.com/doorseal/doorseal/internal/state"
	"github.com/doorseal/doorseal/internal/vfs"
)

// A Tracker finds what changed in a folder since it was made, and reads only the files that did. In
// an overlay it looks where the upper layer has something. Elsewhere it compares every inode and time.
type Tracker struct {
	dir     string
	overlay *Overlay
	copyOut Patterns
	start   map[string]found // without an overlay
	refs    map[string]string
	logged  map[string]bool // the commits in git's logs at the start
	// submodules has the refs of each, whose git folder is one that no survey enters.
	submodules map[string]string
	// repo is as of the last report.
	repo atomic.Pointer[git.Repo]
	room gauge
}

// A status differs after any change to what is at a path.
type status struct {
	kind Kind
	mode fs.FileMode
	state.Stamp
	refs string // of an inner repository
}

// found is what a survey knows of a path.
type found struct {
	status
	ignored string // as in an Entry
}

// Track notes the state of dir, which may be that of an overlay. What copyOut covers does not count as ignored.
func Track(dir string, overlay *Overlay, copyOut Patterns) (t *Tracker, err error) {
	repo := git.At(dir)
	t = &Tracker{dir: dir, overlay: overlay, copyOut: copyOut, refs: repo.Local(), logged: map[string]bool{}}
	t.repo.Store(repo)
	for _, commit := range append(repo.Log("refs/stash"), repo.Log("HEAD")...) {
		t.logged[commit] = true
	}
	if _, err := vfs.Folder(dir).Lstat(".gitmodules"); err == nil {
		t.submodules = git.Submodules(dir)
		for name := range t.submodules {
			t.submodules[name] = refsIn(path.Join(dir, name))
		}
	}
	if overlay == nil {
		t.start, err = t.survey(dir, nil, func(string) bool { return false })
	}
	return t, err
}

// survey stamps what is in root, or the part of it that is touched, less the ignored folders that it is told to omit.
func (t *Tracker) survey(root string, part *touched, omit func(dir string) bool) (map[string]found, error) {
	all, repo := map[string]found{}, git.At(root)
	var walk func(dir, ignored string, part *touched) error
	walk = func(dir, ignored string, part *touched) error {
		entries, part, err := part.list(vfs.Folder(root), dir)
		for _, entry := range entries {
			name, ignored := path.Join(dir, entry.Name()), ignored
			if name == ".git" {
				continue
			}
			if ignored == "" && repo.LeavesOut(name, entry.IsDir()) {
				ignored = name
			}
			f := found{status: statusOf(entry, path.Join(root, name))}
			if !t.copyOut.Cover(name) {
				f.ignored = ignored
			}
			switch {
			case entry.Name() == ".git":
				f = found{status{kind: Omitted, refs: refsIn(path.Join(root, dir))}, cmp.Or(ignored, name)}
			case f.kind != Folder:
			case f.ignored != "" && omit(name):
				f.kind = Omitted
			case walk(name, ignored, part) != nil:
				f.kind = Unreadable
			}
			all[name] = f
		}
		return err
	}
	return all, walk(".", "", part)
}

func statusOf(entry fs.DirEntry, host string) status {
	if entry.IsDir() {
		return status{kind: Folder}
	}
	var stat unix.Stat_t
	if unix.Lstat(host, &stat) != nil {
		return status{kind: Unreadable}
	}
	s := status{kind: Special, mode: fs.FileMode(stat.Mode).Perm(), Stamp: state.StampOf(&stat)}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		s.kind = File
	case unix.S_IFLNK:
		s.kind = Link
	}
	return s
}

// refsIn describes the refs of the repository whose top is dir, or returns "".
func refsIn(dir string) string {
	if _, err := vfs.Folder(dir).Lstat(".git"); err != nil {
		return ""
	}
	return fmt.Sprint(git.At(dir).Local())
}

// changes returns what is not as at the start. An ignored file that is gone is no change.
func (t *Tracker) changes(brief bool) (map[string]found, error) {
	start, part := t.start, (*touched)(nil)
	if t.overlay != nil {
		var err error
		part = &touched{t.overlay.Upper, map[string][]string{}}
		if start, err = t.survey(t.overlay.Lower, part, func(string) bool { return len(t.copyOut) == 0 }); err != nil {
			return nil, err
		}
	}
	now, err := t.survey(t.dir, part, func(dir string) bool { return brief && Generated(dir) })
	changed := map[string]found{}
	for name, f := range now {
		// The inodes of two mounts do not compare, so there a file that is touched has changed.
		if f.status != start[name].status || part != nil && (f.Inode != 0 || f.kind == Omitted && f.refs == "") {
			changed[name] = f
		}
	}
	for name, old := range t.submodules {
		if refs := refsIn(path.Join(t.dir, name)); refs != old && refs != "" {
			changed[name+"/.git"] = found{status{kind: Omitted, refs: refs}, name + "/.git"}
		}
	}
	for name, old := range start {
		above := name
		for above != "." && now[above].kind == "" {
			above = path.Dir(above)
		}
		// What lies in a folder that was not listed is not known to be gone.
		if kind := now[above].kind; above != name && old.ignored == "" && kind != Omitted && kind != Unreadable {
			changed[name] = found{status: status{kind: Absent}}
		}
	}
	return changed, err
}
