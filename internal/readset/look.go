package readset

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
