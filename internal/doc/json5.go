package doc

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON5 parses JSON5. Like VS Code, it reads on past a missing comma or bracket,
// so it returns readings even with an error.
func JSON5(src string) ([]Reading, error) {
	p := &lenientParser{src: src}
	all := p.document()
	return all, cmp.Or(p.limit, p.err)
}

func (p *lenientParser) document() []Reading {
	if p.skip(); p.at == len(p.src) {
		return nil
	}
	root := p.value(0)
	if p.skip(); p.at < len(p.src) {
		p.fail("there is text after the end")
	}
	if p.limit != nil {
		return nil
	}
	return readings(root)
}

type lenientParser struct {
	src string
	at  int
	err error
	// limit is the one that was passed, if any.
	limit  error
	values int
	// unsure is set after what is not JSON, and from which tools recover in different ways.
	unsure bool
}

func (p *lenientParser) fail(msg string) {
	p.unsure = true
	p.slip(msg)
}

func (p *lenientParser) slip(msg string) {
	if p.err == nil {
		p.err = &SyntaxError{Line: 1 + strings.Count(p.src[:p.at], "\n"), Msg: msg}
	}
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

// skip passes white space and comments.
func (p *lenientParser) skip() {
	for {
		rest := strings.TrimLeftFunc(p.src[p.at:], isBlank)
		p.at = len(p.src) - len(rest)
		var length int
		switch {
		case strings.HasPrefix(rest, "//"):
			length = strings.IndexAny(rest, "\n\r\u2028\u2029")
		case strings.HasPrefix(rest, "/*"):
			if length = strings.Index(rest[2:], "*/"); length >= 0 {
				length += len("/**/")
			}
		default:
			return
		}
		if length < 0 {
			length = len(rest)
		}
		p.at += length
	}
}

// accept passes c, if that comes next.
func (p *lenientParser) accept(c byte) bool {
	if p.skip(); p.at < len(p.src) && p.src[p.at] == c {
		p.at++
		return true
	}
	return false
}

// value reads one value, and at least one byte unless the text has ended.
func (p *lenientParser) value(depth int) *Node {
	p.skip()
	n := &Node{Offset: p.at}
	switch p.values++; {
	case depth > MaxDepth:
		p.limit, p.at = errTooDeep, len(p.src)
	case p.values > 2*maxValues: // keys count too
		p.limit, p.at = errTooMany, len(p.src)
	case p.accept('{'):
		n.Kind = Map
		p.children(n, '}', depth)
	case p.accept('['):
		n.Kind = List
		p.children(n, ']', depth)
	case p.accept('"'), p.accept('\''):
		n.Kind, n.Value = String, p.quoted(p.src[p.at-1])
	default:
		rest := p.src[p.at:]
		length := strings.IndexFunc(rest, func(r rune) bool { return isBlank(r) || strings.ContainsRune(`{}[]:,"'/`, r) })
		if length < 0 {
			length = len(rest)
		}
		if length == 0 {
			p.fail("a value is missing")
			p.at = min(p.at+1, len(p.src))
		} else if p.at += length; rest[:length] != "null" {
			n.Kind, n.Value = Scalar, rest[:length]
		}
	}
	p.unsure = p.unsure || n.Kind != Map && n.Kind != List && !json.Valid([]byte(p.src[n.Offset:p.at]))
	return n
}

func (p *lenientParser) children(n *Node, closing byte, depth int) {
	for separated := true; !p.accept(closing); separated = p.accept(',') {
		if p.at == len(p.src) {
			p.slip("a bracket is never closed")
			return
		}
		if !separated {
			p.slip("a comma is missing")
		}
		if p.accept(',') {
			p.slip("a comma is doubled")
			continue
		}
		child := p.value(depth + 1)
		if n.Kind == Map {
			if !p.accept(':') {
				p.fail("a colon is missing")
				continue
			}
			key := child
			p.unsure = p.unsure || key.Kind != String
			child = p.value(depth + 1)
			child.Key, child.Offset = key.Value, key.Offset
		}
		n.add(child)
	}
}

// quoted reads the rest of a string. One that is never closed ends with its line.
func (p *lenientParser) quoted(quote byte) string {
	var units []uint16
	for p.at < len(p.src) && p.src[p.at] != '\n' {
		r, size := utf8.DecodeRuneInString(p.src[p.at:])
		if p.at += size; r == rune(quote) {
			return string(utf16.Decode(units))
		}
		if r == '\\' && p.at < len(p.src) {
			units = p.escape(units)
		} else {
			units = utf16.AppendRune(units, r)
		}
	}
	p.fail("a string is never closed")
	return string(utf16.Decode(units))
}

func (p *lenientParser) escape(units []uint16) []uint16 {
	r, size := utf8.DecodeRuneInString(p.src[p.at:])
	p.at += size
	digits := 0
	switch control := strings.IndexRune("bfnrtv0", r); {
	case control >= 0:
		return append(units, uint16("\b\f\n\r\t\v\x00"[control]))
	case r == '\n':
		return units
	case r == 'x':
		digits = 2
	case r == 'u':
		digits = 4
	}
	if unit, err := strconv.ParseUint(p.src[p.at:min(p.at+digits, len(p.src))], 16, 16); err == nil {
		p.at = min(p.at+digits, len(p.src))
		return append(units, uint16(unit))
	}
	return utf16.AppendRune(units, r)
}
