package wrap

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/text"
)

type format int

const (
	jsonc format = iota
	toml
	yaml
)

const blanks = " \t\r\n"

// A config is a file's text, after any byte-order mark. It finds where a node's key and value start and end.
type config struct {
	text, newline string
	format        format
}

func newConfig(name, content string) (config, error) {
	c := config{text: content, newline: "\n"}
	if strings.Count(content, "\r\n")*2 > strings.Count(content, "\n") {
		c.newline = "\r\n"
	}
	switch fspath.Ext(name) {
	case ".toml":
		c.format = toml
	case ".yaml", ".yml":
		c.format = yaml
	case ".md", ".prompt":
		return c, errors.New("it is in a text's front matter")
	}
	if strings.Contains(content, "\x00") {
		return c, errors.New("its file is not UTF-8")
	}
	if c.format == yaml && strings.ContainsAny(strings.ReplaceAll(content, "\r\n", ""), "\r\u0085\u2028\u2029") {
		return c, errors.New("its file has line ends other than LF and CRLF") // the parser's offsets are wrong after one
	}
	return c, nil
}

// parse returns every reading, with offsets that count in the text itself.
func (c config) parse() ([]doc.Reading, error) {
	return [...]func(string) ([]doc.Reading, error){jsonc: doc.JSON, toml: doc.TOML, yaml: doc.YAML}[c.format](strings.ReplaceAll(c.text, "\r\n", " \n"))
}

// entryAt returns the entry that starts at an offset.
func entryAt(root *doc.Node, offset int) (entry *doc.Node) {
	root.Walk(func(n *doc.Node) {
		if entry == nil && n.Offset == offset && n.First("command", "cmd", "path", "transport", "url", "httpUrl", "serverUrl", "uri", "tcp") != nil {
			entry = n
		}
	})
	return entry
}

var errSpelling = errors.New("it is written in a way that cannot be edited safely")

// change returns the config with the entry at an offset changed. Read back in
// every way that a tool might, it differs by that change and no other.
func (c config) change(offset int, change func(*doc.Node) (*doc.Node, error)) (config, error) {
	wanted, err := c.parse()
	if err != nil || len(wanted) == 0 {
		return c, errors.New("its file has a syntax error")
	}
	edited := c
	for i, reading := range wanted {
		entry := entryAt(reading.Root, offset)
		if entry == nil {
			return c, errSpelling
		}
		changed, err := change(entry)
		if err != nil {
			return c, err
		}
		if i == 0 {
			edited.text = c.rewrite(entry, changed)
		}
		entry.Children = changed.Children
	}
	got, err := edited.parse()
	if err != nil || len(got) != len(wanted) {
		return c, errSpelling
	}
	for i := range got {
		if got[i].Root.Canonical(nil) != wanted[i].Root.Canonical(nil) {
			return c, errSpelling
		}
	}
	return edited, nil
}

// skip returns the first offset, from one on, that is no blank, comment or one of the marks.
func (c config) skip(at int, marks string) int {
	for at < len(c.text) {
		switch rest := c.text[at:]; {
		case strings.IndexByte(blanks+marks, rest[0]) >= 0:
			at++
		case c.format != jsonc && rest[0] == '#', c.format == jsonc && strings.HasPrefix(rest, "//"):
			at = c.lineEnd(at)
		case c.format == jsonc && strings.HasPrefix(rest, "/*"):
			_, after, _ := strings.Cut(rest, "*/")
			at = len(c.text) - len(after)
		default:
			return at
		}
	}
	return at
}

// tokenEnd returns the end of the string at an offset. One without quotes ends at a comment, or at one of the marks.
func (c config) tokenEnd(at int, marks string) int {
	rest := c.text[at:c.lineEnd(at)]
	if rest == "" || rest[0] != '"' && rest[0] != '\'' {
		rest, _, _ = strings.Cut(rest, " #")
		if mark := strings.IndexAny(rest, marks); mark >= 0 {
			rest = rest[:mark]
		}
		return at + len(strings.TrimRight(rest, blanks))
	}
	for i := 1; i < len(rest); i++ {
		switch {
		case rest[0] == '"' && rest[i] == '\\', strings.HasPrefix(rest[i:], "''") && rest[0] == '\'':
			i++
		case rest[i] == rest[0]:
			return at + i + 1
		}
	}
	return at + len(rest)
}

func (c config) keyEnd(member *doc.Node) int { return c.tokenEnd(member.Offset, ":=.]") }

// start returns where a node's value starts.
func (c config) start(n *doc.Node) int {
	if n.Parent == nil || n.Parent.Is(doc.List) {
		return n.Offset
	}
	return c.skip(c.keyEnd(n), ":=")
}

// end returns where a string, or a list of strings, ends.
func (c config) end(n *doc.Node) int {
	if !n.Is(doc.List) && c.isFlow(n.Parent) {
		return c.tokenEnd(c.start(n), ",]}")
	} else if !n.Is(doc.List) {
		return c.tokenEnd(c.start(n), "")
	}
	at := min(c.start(n)+1, len(c.text))
	if len(n.Children) > 0 {
		at = c.end(n.Children[len(n.Children)-1])
	}
	if c.isFlow(n) {
		at = min(c.skip(at, ",")+1, len(c.text))
	}
	return at
}

// isFlow reports whether a list or map is written in brackets.
func (c config) isFlow(n *doc.Node) bool {
	rest := c.text[c.start(n):]
	return n.Is(doc.List) && strings.HasPrefix(rest, "[") || n.Is(doc.Map) && strings.HasPrefix(rest, "{")
}

// afterComma returns the offset after the comma that follows one, if any does.
func (c config) afterComma(at int) int {
	if next := c.skip(at, ""); strings.HasPrefix(c.text[next:], ",") {
		return next + 1
	}
	return at
}

// lead returns what stands before an offset on its line.
func (c config) lead(at int) string { return c.text[strings.LastIndexByte(c.text[:at], '\n')+1 : at] }

func (c config) lineEnd(at int) int { return text.LineEnd(c.text, at) }

// quoteLike spells a string with the quotes of the one at an offset.
func (c config) quoteLike(at int, value string) string {
	switch rest := c.text[at:]; {
	case strings.HasPrefix(rest, "'"):
		return "'" + value + "'"
	case strings.HasPrefix(rest, `"`), strings.HasPrefix(rest, "["):
		return quote(value)
	}
	return value
}

// quote spells a string as all three formats can read it.
func quote(value string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // any string can be written
	return strings.TrimSpace(out.String())
}
