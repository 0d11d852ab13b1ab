//go:build linux

package cache

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/doorseal/doorseal/internal/state"
)

// A ReadSet holds the paths on the host that some work has depended on, each with its state at the time.
type ReadSet struct {
	states    map[string]string
	unsettled bool
}

// Each kind of look starts with its own letter.
const (
	lookAt      = "a"
	lookThrough = "t"
)

// At is called before a file, a link or a folder's listing is read, or found to be missing. Nil notes nothing.
func (l *ReadSet) At(path string) {
	if l == nil {
		return
	}
	// One look at a folder stands for all that it lacks.
	var stat unix.Stat_t
	for unix.Lstat(path, &stat) == unix.ENOENT && strings.LastIndexByte(path, '/') > 0 {
		path = path[:strings.LastIndexByte(path, '/')] // not cleaned: ".." may follow a link
	}
	l.add(lookAt + path)
}

// Through is At for a path that is only passed: of a folder, it matters only that it is one.
func (l *ReadSet) Through(path string) {
	if l != nil {
		l.add(lookThrough + path)
	}
}

func (l *ReadSet) add(look string) {
	if _, known := l.states[look]; !known {
		now, changed := stateOf(look)
		l.states[look], l.unsettled = now, l.unsettled || time.Since(changed).Abs() < settled
	}
}

// stateOf describes what is at a path, and for a link what it leads to.
func stateOf(look string) (_ string, changed time.Time) {
	var text []byte
	for _, stat := range []func(string, *unix.Stat_t) error{unix.Lstat, unix.Stat} {
		var s unix.Stat_t
		if err := stat(look[1:], &s); err != nil {
			return string(text) + err.Error(), changed
		}
		kind := s.Mode & unix.S_IFMT
		if kind == unix.S_IFDIR && look[:1] == lookThrough {
			return string(text) + "folder", changed
		}
		stamp := state.StampOf(&s)
		for _, field := range []int64{int64(stamp.Inode), stamp.Length, stamp.Changed} {
			text = append(strconv.AppendInt(text, field, 36), ' ')
		}
		if at := time.Unix(0, stamp.Changed); at.After(changed) {
			changed = at
		}
		if kind != unix.S_IFLNK {
			break
		}
	}
	return string(text), changed
}

// Memo returns what work returned for the same inputs, unless something that it looked at has changed.
func (c *Cache) Memo(kind string, inputs []string, work func(*ReadSet) ([]string, error)) ([]string, error) {
	path := c.path(kind, inputs)
	entry := state.Cache{Dir: filepath.Dir(path)}.Entry(filepath.Base(path))
	var kept memo
	if entry.Load(&kept) && kept.holds() {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // only orders eviction
		return kept.Result, nil
	}
	reads := &ReadSet{states: map[string]string{}}
	result, err := work(reads)
	if err == nil && !reads.unsettled {
		entry.Save(memo{reads.states, result})
		evict(filepath.Dir(path), os.Remove)
	}
	return result, err
}

type memo struct {
	States map[string]string
	Result []string
}

func (m memo) holds() bool {
	for look, then := range m.States {
		if now, _ := stateOf(look); now != then {
			return false
		}
	}
	return true
}
