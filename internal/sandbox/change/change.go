// Package change is the report of what changed in a sandbox's workspace: the guest's side finds
// and writes it, and the host's side reads it as hostile.
//
// A report is a series of entries, each a line of JSON and then the bytes that it announces. The
// last one is of the kind [End].
package change

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// The most that a report may hold.
const (
	MaxFile    = 256 << 20
	MaxTotal   = 2 << 30 // names included
	MaxEntries = 200_000
	maxRefs    = 1000
	maxName    = 4096
	maxLine    = 1 << 20
)

// Kind says what is at a path.
type Kind string

// What can come back.
const (
	Absent Kind = "absent"
	File   Kind = "file"
	Folder Kind = "folder"
	Link   Kind = "link"
)

// What is only named.
const (
	Special    Kind = "special" // a device, socket or FIFO
	Oversized  Kind = "oversized"
	Unreadable Kind = "unreadable"
	Ignored    Kind = "ignored"
)

// End closes a report.
const End Kind = "end"

// An Entry is one path as it is now.
type Entry struct {
	Kind   Kind        `json:"kind"`
	Path   Name        `json:"path,omitempty"`
	Mode   fs.FileMode `json:"mode,omitempty"`
	Size   int64       `json:"size,omitempty"`
	Target Name        `json:"target,omitempty"`
	// Stamp, at the end, is the same for two reports of the same state.
	Stamp string `json:"stamp,omitempty"`
	// Refs, at the end, are those of git that moved.
	Refs []Ref `json:"refs,omitempty"`
}

// A Ref has a full name, and the hashes that it held. Before is "" for a new one.
type Ref struct {
	Name   string `json:"name"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// A Name survives JSON byte for byte, as it is escaped as in Go.
type Name string

// MarshalText implements [encoding.TextMarshaler].
func (n Name) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(n))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

// UnmarshalText reverses MarshalText.
func (n *Name) UnmarshalText(text []byte) error {
	name, err := strconv.Unquote(`"` + string(text) + `"`)
	*n = Name(name)
	return err
}

// Patterns name paths as the lines of a .gitignore do: one without a slash fits at any depth.
type Patterns []string

// Cover reports whether a pattern fits name, or a folder above it.
func (p Patterns) Cover(name string) bool {
	for _, pattern := range p {
		if pattern = strings.TrimSuffix(pattern, "/"); !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		if doublestar.MatchUnvalidated(path.Clean("/" + pattern)[1:]+"/**", name) {
			return true
		}
	}
	return false
}

// Read calls visit with each entry of a report and its content, and returns the last entry. It
// bounds sizes and counts, and leaves it to the caller to judge names.
func Read(report io.Reader, visit func(Entry, io.Reader) error) (Entry, error) {
	in := bufio.NewReaderSize(report, maxLine)
	seen, total := map[Name]bool{}, int64(0)
	for {
		var e Entry
		line, err := in.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return e, errCutShort
		} else if err != nil {
			return e, err
		}
		if json.Unmarshal(line, &e) != nil || !e.wellFormed() || seen[e.Path] {
			return e, errors.New("the report has a malformed or repeated entry")
		}
		if e.Kind == End {
			return e, nil
		}
		// Names are kept in memory, so they weigh more.
		seen[e.Path], total = true, total+e.Size+16*int64(len(e.Path)+len(e.Target))
		if len(seen) > MaxEntries || total > MaxTotal {
			return e, fmt.Errorf("the changes are over the limit of %d paths or %d GiB", MaxEntries, MaxTotal>>30)
		}
		content := &io.LimitedReader{R: in, N: e.Size}
		if err := visit(e, content); err != nil {
			return e, err
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return e, err
		} else if content.N > 0 {
			return e, errCutShort
		}
	}
}

var errCutShort = errors.New("the report is cut short")

func (e Entry) wellFormed() bool {
	switch e.Kind {
	case End:
		return len(e.Refs) <= maxRefs
	case File, Absent, Folder, Link, Special, Oversized, Unreadable, Ignored:
		return e.Path != "" && len(e.Path) <= maxName && len(e.Target) <= maxName && (e.Kind == Link) == (e.Target != "") &&
			(e.Size == 0 || e.Kind == File && e.Size > 0 && e.Size <= MaxFile)
	}
	return false
}
