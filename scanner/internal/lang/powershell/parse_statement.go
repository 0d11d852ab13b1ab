package powershell

import (
	"errors"
	"strings"
)

var errTooDeep = errors.New("its PowerShell is nested too deep")

// parse returns a script as a block. With an error, that holds what came before.
func parse(src string) (*node, error) {
	p := &parser{src: src, typeEnds: map[int]int{}}
	script := p.block(eof)
	if p.tooDeep {
		return script, errTooDeep
	}
	return script, nil
}

// block parses what follows an opening brace.
func (p *parser) block(end rune) *node {
	start := p.at
	n := p.node(block, "", p.node(sequence, ""))
	p.attributes()
	if p.keyword("param") != "" {
		n.kids[0] = p.parameters()
	} else {
		p.at = start
	}
	n.kids = append(n.kids, p.statements(end))
	n.text = strings.TrimSuffix(p.src[start:p.at], "}")
	return n
}

// attributes passes types and attributes, and reports whether one was [switch].
func (p *parser) attributes() (isSwitch bool) {
	for p.lines(); p.peek() == '['; p.lines() {
		isSwitch = p.typeName() == "switch" || isSwitch
	}
	return isSwitch
}

// parameters returns a variable for each, with its default as a child. A switch is a parameter node.
func (p *parser) parameters() *node {
	list := p.node(sequence, "")
	if p.lines(); !p.accept("(") {
		return list
	}
	for isSwitch := p.attributes(); p.peek() != eof && !p.accept(")"); isSwitch = p.attributes() {
		if p.next() != '$' {
			continue
		}
		declared := p.dollar()
		if declared.kids = nil; isSwitch {
			declared.kind = parameter
		}
		if p.lines(); p.accept("=") {
			p.lines()
			declared.kids = []*node{p.expression(false)}
		}
		list.kids = append(list.kids, declared)
	}
	return list
}

// statements parses up to and including end.
func (p *parser) statements(end rune) *node {
	n := p.node(sequence, "")
	for p.lines(); p.peek() != end && p.peek() != eof; p.lines() {
		start := p.at
		if p.accept(";") || p.accept("&&") || p.accept("||") {
			continue
		}
		if statement := p.statement(); p.at > start {
			n.kids = append(n.kids, statement)
		} else {
			p.next()
		}
	}
	p.next()
	return n
}

func (p *parser) statement() *node {
	defer p.leave()
	n := p.node(sequence, "")
	if !p.enter() {
		return n
	}
	if p.peek() == ':' && isNamePart(p.second()) { // a loop's label
		p.next()
		p.take(isNamePart)
		p.blanks()
	}
	switch word := p.keyword("if elseif else while until for do try catch finally trap begin process end foreach switch " +
		"function filter class enum return throw exit break continue"); word {
	case "":
		return p.pipeline()
	case "function", "filter":
		p.blanks()
		name := p.take(func(r rune) bool { return !strings.ContainsRune(" \n({", r) })
		return p.function(name[strings.LastIndexByte(name, ':')+1:])
	case "class":
		return p.class()
	case "enum":
		p.through("}")
	case "return", "throw", "exit", "break", "continue":
		if p.blanks(); word == "return" {
			return p.node(returns, "", p.pipeline())
		}
		return p.node(unary, "discard", p.pipeline())
	case "foreach":
		return p.foreach(n.offset)
	case "for":
		// The body is walked once, for every value that the counter takes.
		header := p.enclosed("(", ')')
		if last := len(header.kids) - 1; last > 0 && header.kids[last].kind == assignment {
			header.kids[last].text = "step"
		}
		return p.node(branches, "", p.node(unary, "discard", header), p.enclosed("{", '}'))
	case "switch":
		return p.switchOn()
	case "try", "do", "finally", "begin", "process", "end":
		return p.enclosed("{", '}')
	default:
		return p.conditional()
	}
	return n
}

// enclosed parses statements in brackets, if those come next.
func (p *parser) enclosed(open string, end rune) *node {
	start := p.at
	if p.lines(); p.accept(open) {
		return p.statements(end)
	}
	p.at = start
	return p.node(sequence, "")
}

// conditional parses a condition and a body, then any "elseif" and "else".
func (p *parser) conditional() *node {
	n := p.node(branches, "")
	for {
		for p.blanks(); p.peek() == '[' || p.accept(","); p.blanks() { // what "catch" catches
			p.attributes()
		}
		n.kids = append(n.kids, p.node(unary, "discard", p.enclosed("(", ')')), p.enclosed("{", '}'))
		end := p.at
		if p.lines(); p.keyword("elseif else") == "" {
			p.at = end
			return n
		}
	}
}

func (p *parser) foreach(start int) *node {
	if p.lines(); !p.accept("(") {
		p.at = start
		return p.pipeline()
	}
	p.lines()
	p.accept("$")
	name := p.dollar().text
	p.lines()
	p.keyword("in")
	return p.node(foreach, name, p.statements(')'), p.enclosed("{", '}'))
}

func (p *parser) switchOn() *node {
	p.take(func(r rune) bool { return r != '(' && r != '{' && r != '\n' })
	cases := p.node(branches, "")
	n := p.node(switchOn, "", p.enclosed("(", ')'), cases)
	if p.lines(); !p.accept("{") {
		return n
	}
	for p.lines(); p.peek() != eof && !p.accept("}"); p.lines() {
		if p.seesAny(";|&),") {
			p.next()
			continue
		}
		cases.kids = append(cases.kids, p.node(unary, "discard", p.argument()), p.enclosed("{", '}'))
	}
	return n
}

func (p *parser) function(name string) *node {
	n := p.node(function, strings.ToLower(name))
	declared := p.parameters()
	p.take(func(r rune) bool { return r != '{' })
	p.next()
	body := p.block('}')
	if len(declared.kids) > 0 {
		body.kids[0] = declared
	}
	n.kids = []*node{body}
	return n
}

// class returns a class's methods as functions, named with a leading dot.
func (p *parser) class() *node {
	n := p.node(sequence, "")
	p.through("{")
	for p.attributes(); p.peek() != eof && !p.accept("}"); p.attributes() {
		start := p.at
		name := p.take(isNamePart)
		if p.blanks(); name != "" && p.peek() == '(' {
			n.kids = append(n.kids, p.function("."+name))
		} else if p.peek() == '$' {
			n.kids = append(n.kids, p.node(unary, "discard", p.statement()))
		} else if p.at == start {
			p.next()
		}
	}
	return n
}

func (p *parser) pipeline() *node {
	n := p.node(pipeline, "")
	for !p.seesAny("\n;)}|") {
		if !p.seesExpression() {
			n.kids = append(n.kids, p.command())
		} else if left := p.expression(true); p.seesAssignment() {
			operator := p.through("=")
			p.lines()
			return &node{assignment, n.offset, operator, []*node{left, p.statement()}}
		} else {
			n.kids = append(n.kids, left)
			for p.blanks(); p.seesRedirect(); p.blanks() {
				n.kids = append(n.kids, p.redirect())
			}
		}
		end := p.at
		if p.lines(); p.sees("||") || !p.accept("|") {
			p.at = end
			break
		}
		p.lines()
	}
	return n
}

func (p *parser) seesAssignment() bool {
	p.blanks()
	return p.sees("=") || p.sees("??=") || p.second() == '=' && p.seesAny("+-*/%")
}

func (p *parser) seesExpression() bool {
	if r := p.peek(); r >= '0' && r <= '9' {
		ahead := *p
		_, isNumber := parseNumber(ahead.take(isNamePart))
		return isNumber
	}
	return p.seesAny(`$("'[{@-+!,`)
}

func (p *parser) command() *node {
	n := p.node(command, "")
	if p.peek() == '&' || p.peek() == '.' && strings.ContainsRune(` ($"'{`, p.second()) {
		n.text = string(p.next())
	}
	for p.blanks(); !p.seesAny("\n;)}|&"); p.blanks() {
		switch {
		case p.seesRedirect():
			n.kids = append(n.kids, p.redirect())
		case p.accept("--% "):
			for word := range strings.FieldsSeq(p.take(func(r rune) bool { return r != '\n' && r != '|' })) {
				n.kids = append(n.kids, p.node(literal, strings.Trim(word, `"`)))
			}
		case len(n.kids) > 0 && p.seesParameter():
			p.next()
			named := p.node(parameter, "-"+p.take(isNamePart))
			if p.accept(":") {
				p.blanks()
				named.kids = []*node{p.arguments()}
			}
			n.kids = append(n.kids, named)
		default:
			n.kids = append(n.kids, p.arguments())
		}
	}
	return n
}

func (p *parser) seesParameter() bool {
	ahead := *p
	return ahead.next() == '-' && ahead.take(isNamePart) != "" && ahead.seesAny(" \n;)}|&:({")
}

func (p *parser) seesRedirect() bool {
	return p.peek() == '>' || p.peek() == '<' || p.second() == '>' && p.seesAny("123456*")
}

func (p *parser) redirect() *node {
	start := p.at
	p.next()
	p.take(func(r rune) bool { return r == '>' })
	n := p.node(redirect, p.src[start:p.at])
	if !p.accept("&1") && !p.accept("&2") {
		p.blanks()
		n.kids = []*node{p.argument()}
	}
	return n
}

// arguments parses one argument, or several with commas between.
func (p *parser) arguments() *node {
	list := p.node(array, "", p.argument())
	for p.blanks(); p.accept(","); p.blanks() {
		p.lines()
		list.kids = append(list.kids, p.argument())
	}
	if len(list.kids) == 1 {
		return list.kids[0]
	}
	return list
}

func (p *parser) argument() *node {
	word := p.node(template, "")
	switch start := p.at; {
	case p.seesAny(`({"'`) && !p.sees("{}"), p.peek() == '@' && strings.ContainsRune(`({"'`, p.second()):
		return p.path()
	case p.peek() == '$':
		if word.kids = []*node{p.path()}; p.seesAny(wordEnds) {
			return word.kids[0]
		}
	case p.accept("{}"):
		return p.node(literal, "{}")
	case p.accept("@"):
		if name := p.take(isNamePart); name != "" && p.seesAny(wordEnds) {
			return p.node(splat, name)
		}
		p.at = start
	}
	return p.interpolate(word, bare)
}
