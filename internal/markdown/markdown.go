// Package markdown finds the code in Markdown. It builds no tree: a scan reads
// megabytes of instructions, and needs only to know code from prose.
package markdown

import "strings"

// Code is a code span or a fenced block.
type Code struct {
	// Start and End enclose the delimiters too.
	Start, End int
	// Text is the content, which starts at Offset.
	Text   string
	Offset int
	Fenced bool
	// Info is the first word after a fence, in lower case.
	Info string
}

// FindCode returns the code in a text, in order.
func FindCode(src string) []Code {
	var found []Code
	for at := 0; at < len(src); {
		line := lineAt(src, at)
		if marker, info := fence(line); marker != "" {
			block := fenced(src, at, at+len(line), marker)
			block.Info, _, _ = strings.Cut(strings.ToLower(info), " ")
			found, at = append(found, block), block.End
			continue
		}
		found, at = appendSpans(found, line, at), at+len(line)
	}
	return found
}

func lineAt(src string, at int) string {
	if end := strings.IndexByte(src[at:], '\n'); end >= 0 {
		return src[at : at+end+1]
	}
	return src[at:]
}

// fence returns the run of backticks or tildes that a line starts with, and what follows it.
func fence(line string) (marker, info string) {
	for line != "" && (line[0] == ' ' || line[0] == '\t' || line[0] == '>') {
		line = line[1:]
	}
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", ""
	}
	rest := strings.TrimLeft(line, line[:1])
	if strings.Contains(rest, "`") {
		return "", ""
	}
	return line[:len(line)-len(rest)], strings.TrimSpace(rest)
}

func fenced(src string, start, offset int, marker string) Code {
	for at := offset; at < len(src); {
		line := lineAt(src, at)
		if closing, info := fence(line); info == "" && strings.HasPrefix(closing, marker) {
			return Code{Start: start, End: at + len(line), Text: src[offset:at], Offset: offset, Fenced: true}
		}
		at += len(line)
	}
	return Code{Start: start, End: len(src), Text: src[offset:], Offset: offset, Fenced: true}
}

func appendSpans(found []Code, line string, base int) []Code {
	const longestDelimiter = 4
	for at := 0; ; {
		i := strings.IndexByte(line[at:], '`')
		if i < 0 {
			return found
		}
		start := at + i
		at = len(line) - len(strings.TrimLeft(line[start:], "`"))
		if at-start > longestDelimiter {
			continue
		}
		if length := strings.Index(line[at:], line[start:at]); length >= 0 {
			end := at + length + at - start
			found = append(found, Code{Start: base + start, End: base + end, Text: line[at : at+length], Offset: base + at})
			at = end
		}
	}
}

// FrontMatter returns the text between the "---" lines at the top, and where it starts.
func FrontMatter(src string) (matter string, offset int) {
	offset = len(src) - len(strings.TrimLeft(src, " \t\n"))
	first := lineAt(src, offset)
	if opening := strings.TrimSpace(first); opening != "---" && opening != "---yaml" {
		return "", 0
	}
	offset += len(first)
	if end := strings.Index(src[offset:], "\n---"); end >= 0 {
		return src[offset : offset+end+1], offset
	}
	return "", 0
}
