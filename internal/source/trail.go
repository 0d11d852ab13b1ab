package source

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
)

// A Trail is all that a tree was asked, with one digest of the answers. Work that
// reads nothing else comes out the same on any tree that the trail [Trail.Fits].
type Trail struct {
	Resolved, Listed, Read []string
	Walked                 bool
	Answers                [sha256.Size]byte
}

// Notices says which entries of a walk can matter.
type Notices func(name string, kind fs.FileMode) bool

// A recorder keeps the answers that the tree's caches do not.
type recorder struct {
	notices Notices
	mutex   sync.Mutex
	read    map[string]string
	walked  map[string]string
	// unsteady is set if a question had two answers, or one that depends on what was asked before.
	unsteady bool
}

// Recording returns a copy of the tree that has a [Tree.Trail].
func (t *Tree) Recording(notices Notices) *Tree {
	copied := t.uncached()
	copied.recorder = &recorder{notices: notices, read: map[string]string{}}
	return copied
}

func (r *recorder) note(answers map[string]string, question, answer string) {
	before, asked := answers[question]
	answers[question], r.unsteady = answer, r.unsteady || asked && before != answer
}

func (r *recorder) noteRead(name string, file *File, err error) {
	if r == nil {
		return
	}
	answer := fmt.Sprint("failed: ", err)
	if err == nil {
		answer = fmt.Sprintf("%x", sha256.Sum256(file.Data))
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.note(r.read, name, answer)
}

func (r *recorder) noteWalk(dir string, entries []fs.DirEntry, err error) {
	if r == nil {
		return
	}
	var noticed []fs.DirEntry
	for _, entry := range entries {
		if r.notices(entry.Name(), entry.Type()) {
			noticed = append(noticed, entry)
		}
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.walked == nil {
		r.walked = map[string]string{}
	}
	if len(noticed) > 0 || err != nil {
		slices.SortFunc(noticed, byName)
		r.note(r.walked, dir, listing{noticed, err}.String())
	}
}

// Unrepeatable says that the work on the tree depended on something besides its answers, so that it has no trail.
func (t *Tree) Unrepeatable() {
	if r := t.recorder; r != nil {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.unsteady = true
	}
}

func (l listing) String() string {
	text := fmt.Append(nil, l.err)
	for _, entry := range l.entries {
		text = append(append(append(text, 0), entry.Name()...), 0, entry.Type().String()[0])
	}
	return string(text)
}

func (r resolution) String() string {
	switch {
	case r.err != nil:
		return r.name + "\x00" + r.err.Error()
	case r.info.Mode().IsRegular():
		return fmt.Sprint(r.name, "\x00", uint32(r.info.Mode()), r.info.Size())
	}
	return fmt.Sprint(r.name, "\x00", uint32(r.info.Mode()))
}

// Trail returns what a recording tree has been asked, unless that cannot be asked again.
func (t *Tree) Trail() (trail Trail, ok bool) {
	hash := sha256.New()
	questions := func(answers map[string]string) []string {
		names := slices.Sorted(maps.Keys(answers))
		fmt.Fprintln(hash, len(names))
		for _, name := range names {
			fmt.Fprint(hash, len(name), len(answers[name]), ":"+name+answers[name])
		}
		return names
	}
	cached := func(cache *sync.Map) map[string]string {
		answers := map[string]string{}
		for name, answer := range cache.Range {
			answers[name.(string)] = answer.(fmt.Stringer).String()
		}
		return answers
	}
	trail = Trail{Resolved: questions(cached(&t.resolved)), Listed: questions(cached(&t.listings)), Read: questions(t.recorder.read), Walked: t.recorder.walked != nil}
	questions(t.recorder.walked)
	hash.Sum(trail.Answers[:0])
	return trail, !t.recorder.unsteady
}

// Fits asks a tree the trail's questions, and reports whether every answer is the same. Files are compared by content.
func (trail Trail) Fits(tree *Tree, notices Notices) bool {
	tree = tree.Recording(notices)
	var group sync.WaitGroup
	if trail.Walked {
		group.Go(func() { tree.Walk(func(string, []fs.DirEntry, error) {}) })
	}
	for _, name := range trail.Resolved {
		_, _, _ = tree.Resolve(name) // here and below, the recorder takes the answer
	}
	for _, name := range trail.Listed {
		_, _ = tree.ReadDir(name)
	}
	for _, name := range trail.Read {
		_, _ = tree.Read(name)
	}
	group.Wait()
	again, ok := tree.Trail()
	return ok && again.Answers == trail.Answers
}
