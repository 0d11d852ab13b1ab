package text

import (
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

// SpliceFile makes edits to what [Decode] gives, and keeps the file's encoding and line ends.
func SpliceFile(data []byte, edits ...Edit) []byte {
	raw, pack := Unpack(data)
	var breaks []int // where Decode has left out a CR
	for at := strings.Index(raw, "\r\n"); at >= 0; at = IndexFrom(raw, "\r\n", at+2) {
		breaks = append(breaks, at-len(breaks))
	}
	inRaw := func(offset int) int {
		before, _ := slices.BinarySearch(breaks, offset)
		return min(offset+before, len(raw))
	}
	edits = slices.Clone(edits)
	for i, e := range edits {
		edits[i].From, edits[i].To = inRaw(e.From), inRaw(e.To)
	}
	return pack(Splice(raw, edits))
}

// Erase returns the edit that removes a span, with its lines and a comment after it if it has them to itself.
func Erase(src string, from, to int) Edit {
	start, end := LineStart(src, from), LineEnd(src, to)
	before, after := strings.TrimRight(src[start:from], " \t"), strings.TrimLeft(src[to:end], " \t")
	switch {
	case before == "" && (after == "" || after[0] == '#'):
		return Edit{From: start, To: min(end+1, len(src))}
	case after == "":
		return Edit{From: start + len(before), To: end}
	}
	return Edit{From: from, To: end - len(after)}
}

// Indent counts the blanks at the start of a line.
func Indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// LineStart returns where the line that holds an offset starts.
func LineStart(src string, at int) int { return strings.LastIndexAny(src[:at], "\r\n") + 1 }

// LineEnd returns where the line that holds an offset ends, before its line end.
func LineEnd(src string, at int) int {
	if i := strings.IndexAny(src[at:], "\r\n"); i >= 0 {
		return at + i
	}
	return len(src)
}
