package powershell

import (
	"strconv"
	"strings"
)

// The levels of binary operators, from the loosest.
const (
	choice = iota
	logical
	bitwise
	comparison
	additive
	multiplicative
	formatting
	ranging
	listing
)

func (p *parser) expression(commas bool) *node { return p.binary(choice, commas) }

// binary keeps a run of operators in one node, so that a long run is not a deep tree.
func (p *parser) binary(level int, commas bool) *node {
	left := p.unary()
	for {
		p.blanks()
		start := p.at
		operator, found := p.operator()
		if operator == "" || found < level || found == listing && !commas {
			p.at = start
			return left
		}
		p.lines()
		right := p.binary(found+1, commas)
		if left.kind != binary {
			left = p.node(binary, "", left)
		}
		left.kids = append(left.kids, p.node(operation, operator, right))
	}
}

func (p *parser) operator() (string, int) {
	switch {
	case p.seesAssignment(), p.seesRedirect():
		return "", 0
	case p.accept(".."):
		return "..", ranging
	case p.accept("??"):
		return "?", choice
	}
	switch r := p.next(); r {
	case ',':
		return ",", listing
	case '?', ':':
		return string(r), choice
	case '+':
		return "+", additive
	case '*', '/', '%':
		return string(r), multiplicative
	case '-':
		switch name := strings.ToLower(p.take(isLetter)); name {
		case "":
			return "-", additive
		case "and", "or", "xor":
			return name, logical
		case "band", "bor", "bxor":
			return name, bitwise
		case "f":
			return name, formatting
		default:
			return name, comparison
		}
	}
	return "", 0
}

func isLetter(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }

func (p *parser) unary() *node {
	defer p.leave()
	if !p.enter() {
		return p.node(sequence, "")
	}
	switch start := p.at; p.peek() {
	case '-', '+', '!', ',':
		operator := string(p.next())
		if operator == "-" {
			operator += strings.ToLower(p.take(isLetter))
		}
		p.blanks()
		return p.node(unary, operator, p.unary())
	case '[':
		cast := p.node(typeName, p.typeName())
		if p.blanks(); !p.sees("::") && !p.sees(",") && !p.sees("-") && p.peek() != eof && p.seesExpression() {
			cast.kids = []*node{p.unary()}
			return cast
		}
		p.at = start
	}
	operand := p.path()
	if p.accept("++") || p.accept("--") {
		return p.node(assignment, "step", operand, p.node(sequence, ""))
	}
	return operand
}

// typeName parses a type or an attribute in square brackets.
func (p *parser) typeName() string {
	start := p.at
	end, seen := p.typeEnds[start]
	if !seen {
		p.passType()
		end, p.typeEnds[start] = p.at, p.at
	}
	p.at = end
	return className(strings.TrimSuffix(p.src[start+1:end], "]"))
}

func (p *parser) passType() {
	for depth := 0; p.peek() != eof; {
		switch p.next() {
		case '[':
			depth++
		case '(':
			p.statements(')')
		case ']':
			depth--
		case '\n', ';':
			depth = 0
		}
		if depth == 0 {
			return
		}
	}
}

// className returns a type's name in lower case, without its namespace.
func className(name string) string {
	name, _, _ = strings.Cut(name[:min(len(name), 200)], "(")
	return strings.ToLower(strings.TrimSpace(name[strings.LastIndexByte(name, '.')+1:]))
}

// path parses a value with its properties, calls and indexes.
func (p *parser) path() *node {
	n := p.node(path, "", p.primary())
	for {
		switch {
		case p.accept("["):
			n.kids = append(n.kids, p.node(index, "", p.statements(']')))
		case !p.sees("..") && !p.sees(`.\`) && !p.sees("./") && (p.accept(".") || p.accept("?.") || p.accept("::")):
			n.kids = append(n.kids, p.member())
		case len(n.kids) == 1:
			return n.kids[0]
		default:
			return n
		}
	}
}

func (p *parser) member() *node {
	p.lines()
	n := p.node(property, "")
	if p.seesAny(`$("'`) {
		n.kids = []*node{p.primary()}
	} else {
		n.kids = []*node{p.node(literal, p.take(isNamePart))}
	}
	if p.sees("[") && isLetter(p.second()) { // a generic method's types: no index starts with a letter
		p.typeName()
	}
	if p.sees("{") && strings.Contains("foreach where", strings.ToLower(n.kids[0].text)) {
		n.kind, n.kids = method, append(n.kids, p.primary())
	} else if p.accept("(") {
		n.kind = method
		for p.lines(); p.peek() != eof && !p.accept(")"); p.lines() {
			start := p.at
			if p.accept(",") {
				continue
			}
			if argument := p.expression(false); p.at > start {
				n.kids = append(n.kids, argument)
			} else {
				p.next()
			}
		}
	}
	return n
}

func (p *parser) primary() *node {
	defer p.leave()
	switch r := p.peek(); {
	case !p.enter():
	case p.accept("("):
		return p.statements(')')
	case p.accept("@("):
		return p.node(array, "", p.statements(')'))
	case p.accept("@{"):
		return p.table()
	case p.accept("{"):
		return p.block('}')
	case p.accept("$"):
		return p.dollar()
	case r == '[':
		return p.node(typeName, p.typeName())
	case r == '\'' || r == '"':
		return p.quoted()
	case p.accept("@"):
		return p.hereString()
	case r >= '0' && r <= '9':
		digits := p.take(isNamePart)
		if next := p.second(); next >= '0' && next <= '9' && p.accept(".") {
			digits += "." + p.take(isNamePart)
		}
		return p.node(number, digits)
	}
	return p.node(sequence, "")
}

func parseNumber(s string) (int, bool) {
	const longest = 100
	if s = strings.TrimSpace(s); len(s) > longest {
		return 0, false
	}
	base := 10
	if digits, ok := strings.CutPrefix(strings.ToLower(s), "0x"); ok {
		s, base = digits, 16
	}
	n, err := strconv.ParseInt(s, base, 32)
	return int(n), err == nil
}

func (p *parser) table() *node {
	n := p.node(table, "")
	for p.lines(); p.peek() != eof && !p.accept("}"); p.lines() {
		start := p.at
		var key *node
		if p.seesAny(`$("'[`) {
			key = p.unary()
		} else {
			key = p.node(literal, p.take(func(r rune) bool { return isNamePart(r) || r == '-' || r == '.' }))
		}
		if p.blanks(); p.accept("=") {
			p.lines()
			n.kids = append(n.kids, key, p.statement())
		} else if p.at == start {
			p.next()
		}
	}
	return n
}

// dollar parses what follows a dollar sign.
func (p *parser) dollar() *node {
	defer p.leave()
	switch {
	case !p.enter(), p.accept("("):
		return p.statements(')')
	case p.accept("{"):
		return p.node(variable, strings.ReplaceAll(p.through("}"), "`", ""))
	case p.peek() != eof && p.seesAny("?$^"):
		return p.node(variable, string(p.next()))
	}
	name := p.take(isNamePart)
	if name == "" {
		return p.node(literal, "$")
	}
	if isNamePart(p.second()) && p.accept(":") {
		name += ":" + p.take(isNamePart)
	}
	return p.node(variable, name)
}

func (p *parser) quoted() *node {
	if p.next() == '"' {
		return p.interpolate(p.node(template, ""), doubleQuoted)
	}
	var b strings.Builder
	for {
		b.WriteString(p.take(func(r rune) bool { return r != '\'' }))
		if p.next(); p.peek() != '\'' {
			return p.node(literal, b.String())
		}
		b.WriteRune(p.next())
	}
}

// hereString parses what follows an at sign.
func (p *parser) hereString() *node {
	if !p.seesAny(`'"`) {
		return p.node(sequence, "")
	}
	quote := p.next()
	p.take(func(r rune) bool { return r == ' ' })
	if quote == '"' {
		return p.interpolate(p.node(template, ""), here)
	}
	return p.node(literal, strings.Trim(p.through("\n'@"), "\r\n"))
}

type quoting uint8

const (
	bare quoting = iota
	doubleQuoted
	here
)

const wordEnds = " \n;(){}|&,"

// interpolate adds the parts of a string or a word to n.
func (p *parser) interpolate(n *node, mode quoting) *node {
	var b strings.Builder
	add := func(parts ...*node) {
		if b.Len() > 0 {
			n.kids = append(n.kids, p.node(literal, b.String()))
		}
		n.kids = append(n.kids, parts...)
		b.Reset()
	}
	for !p.ends(mode) {
		switch {
		case p.accept("`"):
			b.WriteString(p.escaped(mode))
		case p.accept("$"):
			add(p.dollar())
		case mode == bare && p.seesAny(`'"`):
			add(p.quoted())
		default:
			b.WriteRune(p.next())
		}
	}
	if add(); len(n.kids) == 1 && n.kids[0].kind == literal {
		return n.kids[0]
	}
	return n
}

// ends passes the end of a string, if that comes next.
func (p *parser) ends(mode quoting) bool {
	switch {
	case p.peek() == eof:
		return true
	case mode == bare:
		return p.seesAny(wordEnds) || p.sees("`\n") || p.sees("`\r")
	case mode == here:
		return p.accept("\n\"@")
	case p.peek() != '"':
		return false
	}
	p.next()
	return p.peek() != '"'
}

func (p *parser) escaped(mode quoting) string {
	r := p.next()
	if i := strings.IndexRune("nrt", r); i >= 0 && mode != bare {
		return "\n\r\t"[i : i+1]
	}
	if r == 'u' && p.accept("{") {
		code, _ := parseNumber("0x" + p.through("}"))
		r = rune(code) //nolint:gosec // parseNumber gives 32 bits
	}
	return string(r)
}
