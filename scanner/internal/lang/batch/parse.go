package batch

import (
	"strings"

	"github.com/doorseal/doorseal/internal/text"
)

// maxNesting bounds brackets, loops and calls.
const maxNesting = 100

// A command is a simple one, a group in brackets, or a loop.
type command struct {
	offset int
	// text has its carets removed and its quotes kept. For a loop, it is what stands before "in".
	text      string
	redirects []redirect
	body      []command
	isLoop    bool
	set       string
	// condition is what an "if" in front compares.
	condition []string
	piped     bool // its output goes to the next command
}

type redirect struct{ operator, file string }

// A parser reads one statement. Since cmd expands a line before it parses it,
// lines are asked for only as brackets and carets need them.
type parser struct {
	rest    string
	offset  int
	more    func() (line string, offset int, ok bool)
	depth   int
	tooDeep bool
}

func (p *parser) nextLine() (ok bool) {
	p.rest, p.offset, ok = p.more()
	return ok
}

func (p *parser) accept(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *parser) blanks() { p.rest = strings.TrimLeft(p.rest, " \t,;") }

// commands parses to the end of the line, or with group set, to the closing bracket.
func (p *parser) commands(group, inGroup bool) (list []command) {
	if p.depth++; p.depth > maxNesting {
		p.tooDeep, p.rest = true, ""
		return nil
	}
	defer func() { p.depth-- }()
	for {
		switch p.rest = strings.TrimLeft(p.rest, " \t,;@&"); {
		case p.rest == "":
			if !group || p.tooDeep || !p.nextLine() {
				return list
			}
		case p.rest[0] == ')' && inGroup && !group, p.accept(")") && group:
			return list
		case p.accept("||"):
		case p.accept("|"):
			if len(list) > 0 {
				list[len(list)-1].piped = true
			}
		default:
			list = append(list, p.command(inGroup))
		}
	}
}

func (p *parser) command(inGroup bool) command {
	c := command{offset: p.offset}
	if p.accept("(") {
		c.body = p.commands(true, true)
		if p.blanks(); p.rest != "" && strings.ContainsAny(p.rest[:1], "<>12") {
			p.simple(&c, inGroup)
		}
		c.text = ""
		return c
	}
	line := p.rest
	switch word := strings.ToLower(p.token(" \t(")); {
	case word == "rem", strings.HasPrefix(word, ":"):
		p.rest = ""
	case word == "else":
	case word == "if":
		c.condition = p.condition()
	case word == "for":
		c.isLoop, c.text = true, p.token("(")
		p.accept("(")
		for c.set = p.token(")"); !p.accept(")") && len(c.set) < maxLine && p.nextLine(); {
			c.set += " " + p.token(")")
		}
		p.blanks()
		p.token(" \t(") // do
		c.body = p.commands(false, inGroup)
	default:
		p.rest = line
		p.simple(&c, inGroup)
	}
	return c
}

// condition passes what an "if" tests, and returns its words.
func (p *parser) condition() []string {
	word := func() string {
		p.blanks()
		return p.token(" \t=(")
	}
	first := word()
	for text.MatchAny("/i not", strings.ToLower(first)) {
		first = word()
	}
	if p.blanks(); !p.accept("==") && !text.MatchAny("exist defined errorlevel cmdextversion", strings.ToLower(first)) {
		word() // equ and its kin
	}
	return []string{first, word()}
}

// token returns the text before the first of ends that is neither quoted nor escaped.
func (p *parser) token(ends string) string {
	var b strings.Builder
	for quoted := false; p.rest != ""; p.rest = p.rest[1:] {
		switch c := p.rest[0]; {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '^':
			if p.rest = p.rest[1:]; p.rest == "" && (!p.nextLine() || p.rest == "") {
				return b.String()
			}
		case strings.IndexByte(ends, c) >= 0:
			return b.String()
		}
		b.WriteByte(p.rest[0])
	}
	return b.String()
}

func (p *parser) simple(c *command, inGroup bool) {
	ends := "&|<>"
	if inGroup {
		ends += ")"
	}
	var b strings.Builder
	for {
		part := p.token(ends)
		if p.rest == "" || p.rest[0] != '<' && p.rest[0] != '>' {
			c.text = b.String() + part
			return
		}
		operator := ""
		if strings.HasSuffix(" "+part, " 2") {
			operator = "2"
		}
		if strings.HasSuffix(" "+part, " 1") || operator != "" {
			part = part[:len(part)-1]
		}
		b.WriteString(part)
		after := strings.TrimLeft(p.rest, "<>")
		operator, p.rest = operator+p.rest[:len(p.rest)-len(after)], after
		if !p.accept("&1") && !p.accept("&2") {
			p.blanks()
			c.redirects = append(c.redirects, redirect{operator, p.token(ends + " \t")})
		}
	}
}

// words splits a command line. Programs read \" as a quote, and cmd's own commands do not.
func words(line string, escapes bool) []string {
	var list []string
	var b strings.Builder
	quoted, started := false, false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case escapes && strings.HasPrefix(line[i:], `\"`), quoted && strings.HasPrefix(line[i:], `""`):
			b.WriteByte('"')
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ' ' || c == '\t'):
			if started {
				list = append(list, b.String())
			}
			b.Reset()
			started = false
			continue
		default:
			b.WriteByte(c)
		}
		started = true
	}
	if started {
		list = append(list, b.String())
	}
	return list
}
