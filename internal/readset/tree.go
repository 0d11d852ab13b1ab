package readset

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// A suspect tree's answers are its content, since malware can set a file's size and time.

// Resolved notes where a name's links led.
func (r *Recorder) Resolved(name, to string, info fs.FileInfo, err error) {
	switch {
	case r == nil:
	case err != nil:
		r.Note(Presence, name, to+"\x00"+err.Error())
	case info.Mode().IsRegular():
		r.Note(Presence, name, fmt.Sprint(to, "\x00", uint32(info.Mode()), info.Size()))
	default:
		r.Note(Presence, name, fmt.Sprint(to, "\x00", uint32(info.Mode())))
	}
}

// Listed notes a folder's entries, which are sorted.
func (r *Recorder) Listed(dir string, entries []fs.DirEntry, err error) {
	if r != nil {
		r.Note(Search, dir, describe(entries, err))
	}
}

// Read notes a file's content.
func (r *Recorder) Read(name string, data []byte, err error) {
	if r != nil {
		r.Note(Content, name, fmt.Sprintf("%x %v", sha256.Sum256(data), err))
	}
}

// Walked notes those of a folder's entries that matter. Of the folders with none, it notes only the top.
func (r *Recorder) Walked(dir string, entries []fs.DirEntry, err error) {
	if r == nil {
		return
	}
	var kept []fs.DirEntry
	for _, entry := range entries {
		if r.Matters(entry.Name(), entry.Type()) {
			kept = append(kept, entry)
		}
	}
	if len(kept) > 0 || err != nil || dir == "." {
		slices.SortFunc(kept, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
		r.Note(Walk, dir, describe(kept, err))
	}
}

func describe(entries []fs.DirEntry, err error) string {
	text := fmt.Append(nil, err)
	for _, entry := range entries {
		text = append(append(append(text, 0), entry.Name()...), 0, entry.Type().String()[0])
	}
	return string(text)
}
