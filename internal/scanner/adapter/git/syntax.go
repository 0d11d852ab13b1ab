package git

import (
	"strings"

	"github.com/doorseal/doorseal/internal/scanner/doc"
)

// A variable is one assignment in a config file.
type variable struct {
	// section and name are in lower case. The subsection keeps its own.
	section, subsection, name string
	value                     string
	offset                    int
}

// key is the variable's name with "*" for its subsection.
func (v variable) key() string {
	if v.subsection != "" {
		return v.section + ".*." + v.name
	}
	return v.section + "." + v.name
}

func (v variable) String() string {
	return strings.Replace(v.key(), "*", v.subsection, 1)
}

type parser struct {
	src string
	at  int
}

// parse reads git's config syntax. With an error, it returns the variables before it.
func parse(src string) ([]variable, error) {
	var all []variable
	var current variable
	p := parser{src: src}
	for p.skip(" \t\r\n\v\f"); p.at < len(src); p.skip(" \t\r\n\v\f") {
		ok := true
		switch current.offset = p.at; {
		case src[p.at] == '#' || src[p.at] == ';':
			p.skipLine()
		case p.take('['):
			current.section, current.subsection, ok = p.header()
		default:
			current.name = strings.ToLower(p.word("-"))
			if current.value, ok = p.value(); current.name == "" {
				ok = false
			} else if ok {
				all = append(all, current)
			}
		}
		if !ok {
			return all, &doc.SyntaxError{Line: 1 + strings.Count(src[:current.offset], "\n"), Msg: "a line is neither a section nor a variable"}
		}
	}
	return all, nil
}

func (p *parser) take(c byte) bool {
	found := p.at < len(p.src) && p.src[p.at] == c
	if found {
		p.at++
	}
	return found
}

func (p *parser) skip(chars string) { p.at = len(p.src) - len(strings.TrimLeft(p.src[p.at:], chars)) }

func (p *parser) skipLine() {
	for p.at < len(p.src) && p.src[p.at] != '\n' {
		p.at++
	}
}

func (p *parser) word(extra string) string {
	start := p.at
	p.skip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789" + extra)
	return p.src[start:p.at]
}

func (p *parser) header() (section, subsection string, ok bool) {
	section, subsection, _ = strings.Cut(strings.ToLower(p.word("-.")), ".")
	if p.skip(" \t\r"); p.take('"') {
		var b strings.Builder
		for !p.take('"') {
			if p.take('\\'); p.at == len(p.src) || p.src[p.at] == '\n' {
				return "", "", false
			}
			b.WriteByte(p.src[p.at])
			p.at++
		}
		subsection += b.String()
	}
	return section, subsection, p.take(']')
}

func (p *parser) value() (string, bool) {
	if p.skip(" \t"); !p.take('=') {
		return "true", p.at == len(p.src) || p.src[p.at] == '\n'
	}
	var b strings.Builder
	quoted := false
	for p.at < len(p.src) && p.src[p.at] != '\n' {
		c := p.src[p.at]
		p.at++
		switch {
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '#' || c == ';'):
			p.skipLine()
		case c != '\\':
			b.WriteByte(c)
		case p.at == len(p.src) || p.take('\n'):
		default:
			i := strings.IndexByte(`ntb"\`, p.src[p.at])
			if p.at++; i < 0 {
				return "", false
			}
			b.WriteByte("\n\t\b\"\\"[i])
		}
	}
	return strings.TrimSpace(b.String()), !quoted
}
