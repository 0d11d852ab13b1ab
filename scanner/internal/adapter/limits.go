package adapter

import (
	"fmt"

	"github.com/doorseal/doorseal/scanner/fact"
)

// maxTally bounds the entries and includes of one file, each of which costs the later steps far more than its bytes.
const maxTally = 20_000

// Faulted starts the text of a problem that is doorseal's own.
const Faulted = "doorseal failed on it: "

// count adds to the file's tally. Past [maxTally] it unwinds to [File.bounded], so that no reader needs a check in its loops.
func (f *File) count(n int) {
	if f.tally += n; f.tally > maxTally {
		panic(f)
	}
}

// bounded runs a reader. One that passes the limit, or has a fault, neither ends the scan nor passes.
func (f *File) bounded(read Reader) {
	defer func() {
		cause := recover()
		switch full, isFull := cause.(*File); {
		case cause == nil:
		case isFull && full != f:
			panic(cause)
		case isFull:
			f.tally = 0
			f.Problem(0, fact.PastLimit, "it holds more than 20,000 entries, 20 MB of settings or 100 problems")
		default:
			f.tally = 0
			f.Problem(0, fact.PastLimit, fmt.Sprint(Faulted, cause)).Add(fact.Fault)
		}
	}()
	read(f)
}
