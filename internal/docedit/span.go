package docedit

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/text"
)

// The parsers tell only where an entry starts. These methods find the rest, and may be wrong about an
// unusual spelling in TOML or YAML, so an edit of those is read back.

const blanks = " \t\r\n"

// offset returns where an entry starts, in bytes. YAML's columns count characters.
func (d *Document) offset(n *doc.Node) int {
	at := min(n.Offset, len(d.text)) // YAML knows more line ends than the scanner counts
	if d.Format != YAML {
		return at
	}
	start := text.LineStart(d.text, at)
	line := []rune(d.text[start:text.LineEnd(d.text, start)])
	return start + len(string(line[:min(at-start, len(line))]))
}

// skip returns the first offset, from one on, that is no blank, comment or one of the marks.
func (d *Document) skip(at int, marks string) int {
	for at < len(d.text) {
		rest := d.text[at:]
		switch r, size := utf8.DecodeRuneInString(rest); {
		case unicode.IsSpace(r), strings.ContainsRune(marks+"\ufeff\u200b", r):
			at += size
		case d.Format != JSON && r == '#', d.Format == JSON && strings.HasPrefix(rest, "//"):
			at = text.LineEnd(d.text, at)
		case d.Format == JSON && strings.HasPrefix(rest, "/*"):
			_, after, _ := strings.Cut(rest[2:], "*/")
			at = len(d.text) - len(after)
		default:
			return at
		}
	}
	return at
}

// tokenEnd returns the end of the string at an offset. One without quotes ends at a comment, or at one of the marks.
func (d *Document) tokenEnd(at int, marks string) int {
	rest := d.text[at:]
	if rest == "" || rest[0] != '"' && rest[0] != '\'' {
		if d.Format == JSON {
			marks += "/"
		}
		if mark := strings.IndexAny(rest, marks+"\r\n"); mark >= 0 {
			rest = rest[:mark]
		}
		rest, _, _ = strings.Cut(rest, " #")
		return at + len(strings.TrimRight(rest, blanks))
	}
	for i := 1; i < len(rest); i++ {
		switch {
		case rest[i] == '\\' && (rest[0] == '"' || d.Format == JSON), rest[0] == '\'' && strings.HasPrefix(rest[i:], "''"):
			i++
		case rest[i] == rest[0]:
			return at + i + 1
		}
	}
	return len(d.text)
}

func (d *Document) keyEnd(member *doc.Node) int { return d.tokenEnd(d.offset(member), ":=.]") }

// start returns where a node's value starts.
func (d *Document) start(n *doc.Node) int {
	if !n.Parent.Is(doc.Map) {
		return d.offset(n)
	}
	return d.skip(d.keyEnd(n), ":=")
}

// end returns where a node's value ends.
func (d *Document) end(n *doc.Node) int {
	inFlow := n.Parent != nil && d.isFlow(n.Parent)
	switch {
	case inFlow || d.isFlow(n):
	case len(n.Children) > 0:
		return d.end(n.Children[len(n.Children)-1])
	default:
		return d.tokenEnd(d.start(n), "")
	}
	end := d.start(n)
	for at, depth := end, 0; at < len(d.text); at = d.skip(end, "") {
		switch c := d.text[at]; {
		case depth == 0 && (strings.IndexByte(",]}", c) >= 0 || !inFlow && end > d.start(n)):
			return end
		case c == '[' || c == '{':
			depth, end = depth+1, at+1
		case c == ']' || c == '}':
			depth, end = depth-1, at+1
		default:
			end = max(d.tokenEnd(at, ",:=[]{}"), at+1)
		}
	}
	return end
}

// isFlow reports whether a list or map is written in brackets.
func (d *Document) isFlow(n *doc.Node) bool {
	rest := d.text[d.start(n):]
	return n.Is(doc.List) && strings.HasPrefix(rest, "[") || n.Is(doc.Map) && strings.HasPrefix(rest, "{")
}

// afterComma returns the offset after the comma that follows one, if any does.
func (d *Document) afterComma(at int) int {
	if next := d.skip(at, ""); strings.HasPrefix(d.text[next:], ",") {
		return next + 1
	}
	return at
}

// beforeBlanks returns where the blanks before an offset start.
func (d *Document) beforeBlanks(at int) int { return len(strings.TrimRight(d.text[:at], blanks)) }

// lead returns what stands before an entry on its line, and whether that is only indentation.
func (d *Document) lead(n *doc.Node) (lead string, ownLine bool) {
	lead = d.text[text.LineStart(d.text, d.offset(n)):d.offset(n)]
	return lead, strings.TrimSpace(lead) == ""
}

// Comments returns each run of comments in a document of JSON.
func (d *Document) Comments() (all []string) {
	for at := 0; at < len(d.text); {
		next := d.skip(at, "")
		if comment := strings.TrimSpace(d.text[at:next]); comment != "" {
			all = append(all, comment)
		}
		at = max(d.tokenEnd(next, `"'`), next+1)
	}
	return all
}
