package syntax

import (
	"slices"
	"strings"
)

// typeDeclaration parses a statement that only TypeScript has, or returns nil.
func (p *jsParser) typeDeclaration() *Node {
	if p.is("global") && p.peek().text == "{" {
		p.next()
		return p.body()
	}
	if !p.isAny("type", "interface", "enum", "const", "declare", "abstract", "namespace", "module") {
		return nil
	}
	following := p.peek()
	if following.newline || following.kind != word && (following.kind != quote || !p.is("module")) ||
		following.text == "in" || following.text == "instanceof" || following.text == "as" {
		return nil
	}
	switch p.next().text {
	case "type":
		if p.next(); p.is("<") {
			p.skipTypeArguments()
		}
		p.expect("=")
		p.skipType()
		return p.ended(p.null())
	case "interface":
		for more := true; more; more = p.accept("extends") || p.accept(",") {
			p.nested(p.typeOperand)
		}
		p.skipBrackets()
		return p.null()
	case "enum":
		name := p.take(Name)
		p.expect("{")
		return p.wrap(Declare, InBlock, name, p.node(Dict, p.from, "", p.sequence("}", func() *Node {
			key := p.key()
			if p.accept("=") {
				return p.wrap(Pair, "", key, p.assign())
			}
			return p.wrap(Pair, "", key, p.opaque())
		})...))
	case "namespace", "module":
		if p.skipType(); !p.is("{") {
			return p.ended(p.null())
		}
		// Its names are left in the enclosing scope, where calls still find them.
		return p.node(Opaque, p.from, "", p.body().Kids...)
	case "declare":
		p.statement()
		return p.null()
	}
	return p.statement()
}

func (p *jsParser) annotation() {
	if p.accept(":") {
		p.skipType()
	}
}

func (p *jsParser) skipType() {
	p.nested(func() *Node {
		_ = p.accept("|") || p.accept("&")
		for more := true; more; more = p.accept("|") || p.accept("&") {
			p.typeOperand()
		}
		if p.is("extends") && !p.newline {
			p.next()
			if p.skipType(); p.accept("?") {
				p.skipType()
				p.expect(":")
				p.skipType()
			}
		}
		return nil
	})
}

func (p *jsParser) typeOperand() *Node {
	for p.isAny("keyof", "typeof", "readonly", "unique", "infer", "asserts", "abstract", "new", "-") && startsOperand(p.peek()) {
		p.next()
	}
	if p.is("<") {
		p.skipTypeArguments()
	}
	switch {
	case p.is("("):
		// In "(): (A | B) => c", the arrow is not the type's.
		grouped := !p.atParameters()
		if p.skipBrackets(); !grouped && p.accept("=>") {
			p.skipType()
		}
	case p.is("{"), p.is("["):
		p.skipBrackets()
	case p.is("`") && p.keepCode(p.primary):
	case p.is("import") && p.keepCode(func() *Node { return p.call(p.take(Name), p.arguments()...) }):
	case p.kind == quote:
		p.skipQuoted()
	case p.kind == word, p.kind == number:
		if p.next().text == "import" {
			p.skipBrackets()
		}
	default:
		p.fail()
	}
	for !p.newline || p.is(".") {
		switch {
		case p.accept("."):
			p.next()
		case p.is("["):
			p.skipBrackets()
		case p.is("<"):
			// In "a as T < b", it is an operator.
			if !p.guess(p.skipTypeArguments) {
				return nil
			}
		case p.accept("is"):
			p.skipType()
		default:
			return nil
		}
	}
	return nil
}

// atParameters reports whether a bracket in a type may open a function's parameters.
func (p *jsParser) atParameters() bool {
	defer func(saved token) { p.token = saved }(p.next())
	if p.kind != word {
		return p.isAny(")", "...", "{", "[")
	}
	p.next()
	return p.isAny(":", ",", "?", "=", ")")
}

// skipBrackets passes over a bracketed part of a type.
func (p *jsParser) skipBrackets() {
	if p.keepCode(func() *Node {
		if p.is("(") {
			return p.node(Opaque, p.from, "", p.arguments()...)
		}
		return p.primary()
	}) {
		return
	}
	for depth := 0; ; {
		switch {
		case p.kind == end:
			p.fail()
			return
		case p.kind == quote:
			p.skipQuoted()
			continue
		case p.isAny("(", "[", "{"):
			depth++
		case p.atCloser():
			depth--
		}
		if p.next(); depth <= 0 {
			return
		}
	}
}

func (p *jsParser) skipQuoted() {
	template := p.is("`")
	p.literal(p.to, quoting{closer: p.text, oneLine: !template, embedded: func(i int) (*Node, int) {
		if !template || !strings.HasPrefix(p.src[i:], "${") {
			return nil, i
		}
		p.seek(i + 2)
		p.skipType()
		return p.null(), p.to
	}})
}

// skipTypeArguments passes over "<…>", and reports whether that held only types.
func (p *jsParser) skipTypeArguments() bool {
	mistakes := p.mistakes
	p.next()
	for more := true; more && !strings.HasPrefix(p.text, ">") && p.mistakes == mistakes; more = p.accept(",") {
		for p.isAny("const", "in", "out") && p.peek().kind == word {
			p.next()
		}
		if p.skipType(); p.accept("=") {
			p.skipType()
		}
	}
	if !strings.HasPrefix(p.text, ">") {
		p.fail()
		return false
	}
	p.seek(p.from + 1)
	return true
}

// typeArguments passes over the "<T>" of "f<T>(x)", and returns nil if that is "a < b > c". Some text is both,
// such as "a < (run()) > (b)". So what it returns holds each part in brackets that could be code.
func (p *jsParser) typeArguments() *Node {
	start := p.cursor
	if !p.guess(func() bool {
		return p.skipTypeArguments() && p.startsNoOperand()
	}) {
		return nil
	}
	var code []*Node
	if strings.ContainsAny(p.src[start.from:p.from], "(`=") {
		p.rereads -= p.from - start.from
		p.cursor, p.couldRun = start, &code
		p.skipTypeArguments()
		p.couldRun = nil
	}
	return p.node(Opaque, start.from, "", code...)
}

// startsNoOperand reports whether the token can follow "f<T>" better than it can follow "a < b >".
func (p *jsParser) startsNoOperand() bool {
	if p.isAny("as", "satisfies") { // in JavaScript these are names
		next := p.peek()
		return next.kind == word && !next.newline && !slices.Contains([]string{"in", "instanceof", "of"}, next.text)
	}
	return p.kind == end || p.isAny("(", "`", ";", ",", ")", "]", "}", "?.", "??", "||", "&&", ":", "?", "===", "!==", "instanceof")
}

// keepCode passes over a part of a type if it reads as code too, and [jsParser.typeArguments] wants to know.
func (p *jsParser) keepCode(parse func() *Node) bool {
	kept := p.couldRun
	if kept == nil {
		return false
	}
	p.couldRun = nil
	defer func() { p.couldRun = kept }()
	var n *Node
	isCode := p.guess(func() bool { n = p.nested(parse); return true })
	if isCode {
		*kept = append(*kept, n)
	} else if p.rereads < 0 {
		p.fail()
	}
	return isCode
}

// angled parses what starts with "<": JSX, a generic arrow or a type assertion.
func (p *jsParser) angled() *Node {
	var n *Node
	if p.guess(func() bool { n = p.nested(p.markup); return true }) {
		p.next()
		return n
	}
	p.skipTypeArguments()
	return p.nested(p.operand)
}

// markup parses a JSX element, keeps the code in it, and stops at its last ">".
// What follows a ">" is text, so the token is set by hand there.
func (p *jsParser) markup() *Node {
	defer p.bracketed()()
	from, mistakes := p.from, p.mistakes
	var parts []*Node
	code := func() {
		if p.next(); !p.is("}") {
			parts = append(parts, p.element())
		}
		if !p.is("}") {
			p.fail()
		}
	}
	closed := false
	for p.next(); p.mistakes == mistakes && !strings.HasPrefix(p.text, ">"); {
		switch closed = p.is("/"); {
		case p.is("{"):
			code()
			p.next()
		case p.is("<"):
			p.skipTypeArguments()
		case p.kind == quote:
			p.seek(p.after(p.to, p.text))
		case p.kind == word, p.kind == number, p.isAny("=", "-", ".", ":", "/"):
			p.next()
		default:
			p.fail()
		}
	}
	for !closed && p.mistakes == mistakes {
		from := p.from + 1
		i := strings.IndexAny(p.src[from:], "<>{}")
		if i < 0 {
			i = len(p.src) - from
		}
		switch i += from; {
		case p.at(i) == '<' && p.at(i+1) == '/':
			p.seek(p.after(i, ">") - 1)
			closed = true
		case p.at(i) == '<':
			p.seek(i)
			parts = append(parts, p.nested(p.markup))
		case p.at(i) == '{':
			p.seek(i)
			code()
		default:
			p.seek(i)
			p.fail()
		}
	}
	p.to = min(p.from+1, len(p.src))
	return p.node(Opaque, from, "", parts...)
}
