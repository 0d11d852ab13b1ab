package powershell

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind uint8

// The kinds of node, each with its text and its children.
const (
	sequence   kind = iota // statements
	pipeline               // stages
	command                // "&", "." or nothing; the name, then arguments
	parameter              // "-Name"; the value after a colon, if any
	redirect               // the operator; the file
	literal                // the text
	number                 // the digits
	template               // the parts of a string or a word
	variable               // the name
	splat                  // the name
	array                  // items
	table                  // keys and values in turn
	block                  // the source; parameters, then the body
	typeName               // the name; what is cast, if anything
	path                   // a value, then the steps taken from it
	property               // a step; the name
	method                 // a step; the name, then arguments
	index                  // a step; the position
	unary                  // the operator; the operand
	binary                 // an operand, then operations
	operation              // the operator; the right operand
	assignment             // the operator; the target and the value
	function               // the name; a block
	branches               // parts that may or may not run
	foreach                // the variable; the list and the body
	switchOn               // the subject, then branches
	returns                // the value
)

type node struct {
	kind   kind
	offset int
	text   string
	kids   []*node
}

// maxNesting bounds the parser's recursion, and so the evaluator's.
const maxNesting = 300

const eof = -1

// A parser accepts any text, and passes over what it cannot place. PowerShell's
// tokens depend on where they stand, so there is no separate lexer.
type parser struct {
	src     string
	at      int
	depth   int
	tooDeep bool
	// typeEnds holds where the type at each offset ends, since types are read twice and can nest.
	typeEnds map[int]int
}

func (p *parser) node(k kind, text string, kids ...*node) *node {
	return &node{kind: k, offset: p.at, text: text, kids: kids}
}

// enter goes one level down, or gives up on the rest of the text.
func (p *parser) enter() bool {
	if p.depth++; p.depth > maxNesting {
		p.tooDeep, p.at = true, len(p.src)
	}
	return !p.tooDeep
}

func (p *parser) leave() { p.depth-- }

// peek returns the next character, with the typographic forms that PowerShell accepts made plain.
func (p *parser) peek() rune {
	if p.at >= len(p.src) {
		return eof
	}
	switch r, _ := utf8.DecodeRuneInString(p.src[p.at:]); {
	case r >= ' ' && r < utf8.RuneSelf:
		return r
	case r == '\r':
		return '\n'
	case r >= '–' && r <= '―':
		return '-'
	case r >= '‘' && r <= '‛':
		return '\''
	case r >= '“' && r <= '„':
		return '"'
	case r != '\n' && unicode.IsSpace(r):
		return ' '
	default:
		return r
	}
}

func (p *parser) next() rune {
	r := p.peek()
	_, width := utf8.DecodeRuneInString(p.src[p.at:])
	p.at += width
	return r
}

// second returns the character after the next.
func (p *parser) second() rune {
	ahead := *p
	ahead.next()
	return ahead.peek()
}

func (p *parser) sees(prefix string) bool { return strings.HasPrefix(p.src[p.at:], prefix) }

func (p *parser) seesAny(set string) bool {
	return p.peek() == eof || strings.ContainsRune(set, p.peek())
}

func (p *parser) accept(prefix string) bool {
	if !p.sees(prefix) {
		return false
	}
	p.at += len(prefix)
	return true
}

func (p *parser) take(fits func(rune) bool) string {
	start := p.at
	for p.peek() != eof && fits(p.peek()) {
		p.next()
	}
	return p.src[start:p.at]
}

// through returns the text before end, and passes both.
func (p *parser) through(end string) string {
	before, after, _ := strings.Cut(p.src[p.at:], end)
	p.at = len(p.src) - len(after)
	return before
}

// blanks passes blanks, comments and continued lines.
func (p *parser) blanks() {
	for {
		switch {
		case p.peek() == ' ':
			p.next()
		case p.accept("`\r\n"), p.accept("`\n"), p.accept("`\r"):
		case p.accept("<#"):
			p.through("#>")
		case p.peek() == '#':
			p.take(func(r rune) bool { return r != '\n' })
		default:
			return
		}
	}
}

// lines passes line ends too.
func (p *parser) lines() {
	for p.blanks(); p.peek() == '\n'; p.blanks() {
		p.next()
	}
}

// keyword passes and returns the next word, in lower case, if it is in the blank-separated list.
func (p *parser) keyword(list string) string {
	start := p.at
	word := strings.ToLower(p.take(isNamePart))
	if word != "" && !strings.ContainsRune(`-./\:`, p.peek()) && strings.Contains(" "+list+" ", " "+word+" ") {
		return word
	}
	p.at = start
	return ""
}

func isNamePart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
