package source

import "path/filepath"

// A Look is one question that a tree asks of the host. A scan's result can only
// change when the answer to one of its looks does.
type Look struct {
	For Question
	// Dir is a folder on the host, with every link resolved.
	Dir, Name string
}

// A Question is what a look asks of a folder.
type Question int

// The questions.
const (
	Presence Question = iota // is there an entry Name, and of what kind?
	Content                  // what does the file Name hold?
	Search                   // which entries fit the pattern Name?
	Walk                     // which entries are there, here and in the folders below?
)

// Expect tells the observer of a file that is read by other means than this tree.
func (t *Tree) Expect(name string) {
	if resolved, info, err := t.Resolve(name); err == nil && info.Mode().IsRegular() {
		t.observeEntry(Content, resolved)
	}
}

func (t *Tree) observeEntry(question Question, name string) {
	if t.Observe != nil && t.HostPath(name) != "" {
		dir, entry := filepath.Split(t.HostPath(name))
		t.Observe(Look{question, filepath.Clean(dir), entry})
	}
}

func (t *Tree) observeFolder(question Question, dir, pattern string) {
	if t.Observe != nil && t.HostPath(dir) != "" {
		t.Observe(Look{question, t.HostPath(dir), pattern})
	}
}
