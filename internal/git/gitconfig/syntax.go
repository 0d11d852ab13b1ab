// Package gitconfig reads and writes the syntax of git's config files.
package gitconfig

import (
	"fmt"
	"strings"
)

// A Variable is one assignment in a config file.
type Variable struct {
	// Section and Name are in lower case. Subsection keeps its own.
	Section, Subsection, Name string
	Value                     string
	Offset, End               int
}

// Key is the variable's name with "*" for its subsection.
func (v Variable) Key() string {
	if v.Subsection != "" {
		return v.Section + ".*." + v.Name
	}
	return v.Section + "." + v.Name
}

func (v Variable) String() string {
	return strings.Replace(v.Key(), "*", v.Subsection, 1)
}

// Append adds the variable to a file, in a section of its own.
func (v Variable) Append(file []byte) []byte {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	header := v.Section
	if v.Subsection != "" {
		header += ` "` + quote(v.Subsection) + `"`
	}
	return fmt.Appendf(file, "[%s]\n\t%s = \"%s\"\n", header, v.Name, quote(v.Value))
}

// A SyntaxError names the line that git would refuse.
type SyntaxError struct{ Line int }

func (*SyntaxError) Error() string { return "a line is neither a section nor a variable" }

type parser struct {
	src string
	at  int
}

// Parse reads git's config syntax. With an error, it returns the variables before it.
func Parse(src string) ([]Variable, error) {
	var all []Variable
	var current Variable
	p := parser{src: src}
	for p.skip(" \t\r\n\v\f"); p.at < len(src); p.skip(" \t\r\n\v\f") {
		ok := true
		switch current.Offset = p.at; {
		case src[p.at] == '#' || src[p.at] == ';':
			p.skipLine()
		case p.take('['):
			current.Section, current.Subsection, ok = p.header()
		default:
			current.Name = strings.ToLower(p.word("-"))
			if current.Value, ok = p.value(); current.Name == "" {
				ok = false
			} else if ok {
				current.End = p.at
				all = append(all, current)
			}
		}
		if !ok {
			return all, &SyntaxError{Line: 1 + strings.Count(src[:current.Offset], "\n")}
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
