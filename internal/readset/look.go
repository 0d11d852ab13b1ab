package readset

// A Look is one question that some work asks. Its result can only change when the answer to one of its looks does.
type Look struct {
	For Question
	// Dir is a folder on the host, with every link resolved. Where it is empty, Name is a whole path or a tree's name.
	Dir, Name string
}

// A Question is what a look asks.
type Question int

// The questions.
const (
	Presence Question = iota // is there an entry Name, and of what kind?
	Content                  // what does the file Name hold?
	Search                   // which entries fit the pattern Name, or are in the folder Name?
	Walk                     // which entries are there, here and in the folders below?
)

// Taps tell doorseal's watcher and its cache what is read of a tree. Either may be nil.
type Taps struct {
	// Observe hears of each look at the host before it is taken.
	Observe func(Look)
	// Recorder is given each answer.
	Recorder *Recorder
}
