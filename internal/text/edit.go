package text

import (
	"bytes"
	"slices"
	"strings"
)

// An Edit puts a text in the place of the bytes from one offset to another.
type Edit struct {
	From, To int
	With     string
}

// Splice makes the edits. One that starts inside an earlier one only makes that longer.
func Splice(src string, edits []Edit) string {
	edits = slices.SortedStableFunc(slices.Values(edits), func(a, b Edit) int { return a.From - b.From })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		if e.From >= done {
			out.WriteString(src[done:e.From])
			out.WriteString(e.With)
		}
		done = max(done, e.To)
	}
	return out.String() + src[done:]
}

// RawOffset turns an offset in what [Decode] gives, where CRLF is LF, into one in the text with its own line ends.
func RawOffset(raw []byte, offset int) int {
	for at := 0; at < offset && at < len(raw); {
		i := bytes.Index(raw[at:min(offset+1, len(raw))], []byte("\r\n"))
		if i < 0 {
			break
		}
		at, offset = at+i+2, offset+1
	}
	return min(offset, len(raw))
}

// LineEnd returns where the line that holds an offset ends, before its line end.
func LineEnd(src string, at int) int {
	if i := strings.IndexAny(src[at:], "\r\n"); i >= 0 {
		return at + i
	}
	return len(src)
}
