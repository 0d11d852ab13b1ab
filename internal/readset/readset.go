// Package readset says what some work read of a tree, so that a cache or a watcher knows when to do it again.
package readset

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
)

// A Set is all that a tree was asked, with one digest of the answers. Work that reads
// nothing else comes out the same on any tree that gives the same answers.
type Set struct {
	Resolved, Listed, Read []string
	Walked                 bool
	Answers                [sha256.Size]byte
}

// A Recorder gathers a [Set]. It is safe for concurrent use, and a nil one records nothing.
type Recorder struct {
	// Matters says which entries of a walk can change the work's result.
	Matters func(name string, kind fs.FileMode) bool

	mutex                          sync.Mutex
	resolved, listed, read, walked map[string]string
	// unsteady is set if a question had two answers, or one that depends on what was asked before.
	unsteady bool
}

func (r *Recorder) note(answers *map[string]string, question, answer string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if *answers == nil {
		*answers = map[string]string{}
	}
	before, asked := (*answers)[question]
	(*answers)[question], r.unsteady = answer, r.unsteady || asked && before != answer
}

// Resolved notes where a name's links led.
func (r *Recorder) Resolved(name, to string, info fs.FileInfo, err error) {
	switch {
	case r == nil:
	case err != nil:
		r.note(&r.resolved, name, to+"\x00"+err.Error())
	case info.Mode().IsRegular():
		r.note(&r.resolved, name, fmt.Sprint(to, "\x00", uint32(info.Mode()), info.Size()))
	default:
		r.note(&r.resolved, name, fmt.Sprint(to, "\x00", uint32(info.Mode())))
	}
}

// Listed notes a folder's entries, which are sorted.
func (r *Recorder) Listed(dir string, entries []fs.DirEntry, err error) {
	if r != nil {
		r.note(&r.listed, dir, describe(entries, err))
	}
}

// Read notes a file's content.
func (r *Recorder) Read(name string, data []byte, err error) {
	if r != nil {
		r.note(&r.read, name, fmt.Sprintf("%x %v", sha256.Sum256(data), err))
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
		r.note(&r.walked, dir, describe(kept, err))
	}
}

// Unrepeatable says that the work depended on something besides the tree's answers.
func (r *Recorder) Unrepeatable() {
	if r != nil {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.unsteady = true
	}
}

func describe(entries []fs.DirEntry, err error) string {
	text := fmt.Append(nil, err)
	for _, entry := range entries {
		text = append(append(append(text, 0), entry.Name()...), 0, entry.Type().String()[0])
	}
	return string(text)
}

// Set returns what has been asked, unless that cannot be asked again.
func (r *Recorder) Set() (set Set, ok bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	hash := sha256.New()
	questions := func(answers map[string]string) []string {
		names := slices.Sorted(maps.Keys(answers))
		fmt.Fprintln(hash, len(names))
		for _, name := range names {
			fmt.Fprint(hash, len(name), len(answers[name]), ":"+name+answers[name])
		}
		return names
	}
	set.Resolved, set.Listed, set.Read = questions(r.resolved), questions(r.listed), questions(r.read)
	set.Walked = len(questions(r.walked)) > 0
	hash.Sum(set.Answers[:0])
	return set, !r.unsteady
}
