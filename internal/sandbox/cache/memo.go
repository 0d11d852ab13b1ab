//go:build linux

package cache

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Looks are the paths on the host that some work has depended on, each with its state at the time.
type Looks struct {
	states    map[string]string
	unsettled bool
}

// Each kind of look starts with its own letter.
const (
	lookAt      = "a"
	lookThrough = "t"
)

// At is called before a file, a link or a folder's listing is read, or found to be missing. Nil notes nothing.
func (l *Looks) At(path string) {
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
func (l *Looks) Through(path string) {
	if l != nil {
		l.add(lookThrough + path)
	}
}

func (l *Looks) add(look string) {
	if _, known := l.states[look]; !known {
		state, changed := stateOf(look)
		l.states[look], l.unsettled = state, l.unsettled || time.Since(changed).Abs() < settled
	}
}

// stateOf describes what is at a path, and for a link what it leads to.
func stateOf(look string) (state string, changed time.Time) {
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
		for _, field := range []int64{int64(s.Ino), s.Size, s.Ctim.Nano()} {
			text = append(strconv.AppendInt(text, field, 36), ' ')
		}
		if at := time.Unix(s.Ctim.Unix()); at.After(changed) {
			changed = at
		}
		if kind != unix.S_IFLNK {
			break
		}
	}
	return string(text), changed
}

// Memo returns what work returned for the same inputs, unless something that it looked at has changed.
// No string of the result may hold a zero byte.
func (c *Cache) Memo(kind string, inputs []string, work func(*Looks) ([]string, error)) ([]string, error) {
	path := c.path(kind, inputs)
	if result, ok := recall(path); ok {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // only orders eviction
		return result, nil
	}
	looks := &Looks{states: map[string]string{}}
	result, err := work(looks)
	if err != nil || looks.unsettled {
		return result, err
	}
	var fields []string
	for look, state := range looks.states {
		fields = append(fields, look, state)
	}
	body := strings.Join(append(append(fields, ""), result...), "\x00")
	defer evict(filepath.Dir(path), os.Remove)
	return result, c.write(path, func(file *os.File) error {
		_, err := fmt.Fprintf(file, "%x\n%s", sha256.Sum256([]byte(body)), body)
		return err
	})
}

func recall(path string) ([]string, bool) {
	data, _ := os.ReadFile(path) // what cannot be read has no sum that fits
	sum, body, _ := strings.Cut(string(data), "\n")
	if sum != fmt.Sprintf("%x", sha256.Sum256([]byte(body))) {
		return nil, false
	}
	fields := strings.Split(body, "\x00")
	for ; len(fields) > 2 && fields[0] != ""; fields = fields[2:] {
		if state, _ := stateOf(fields[0]); state != fields[1] {
			return nil, false
		}
	}
	return fields[1:], true
}
