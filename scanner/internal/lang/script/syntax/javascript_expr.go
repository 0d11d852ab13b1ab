package syntax

import "strings"

func (p *jsParser) expression() *Node {
	first := p.assign()
	if !p.is(",") {
		return first
	}
	all := []*Node{first}
	for p.accept(",") {
		all = append(all, p.assign())
	}
	return p.wrap(Operator, ",", all...)
}

func (p *jsParser) assign() *Node { return p.nested(p.bareAssign) }

func (p *jsParser) bareAssign() *Node {
	left := p.binary(0)
	if op, ok := p.assignment(); ok {
		p.next()
		return p.wrap(Assign, op, left, p.assign())
	}
	if !p.is("?") {
		return left
	}
	// In a list of parameters, the mark makes one optional.
	if p.next(); p.isAny(":", ",", ")", "=") {
		return left
	}
	outer := p.beforeColon
	p.beforeColon = true
	then := p.assign()
	p.beforeColon = outer
	p.expect(":")
	return p.wrap(If, "", left, then, p.assign())
}

func (p *jsParser) operator() (string, int) {
	for (p.is("as") || p.is("satisfies")) && !p.newline {
		p.next()
		p.skipType()
	}
	if p.is("instanceof") || p.is("in") && !p.noIn {
		return "in", comparisonLevel
	}
	return p.text, level(p.text)
}

func (p *jsParser) operand() *Node {
	from := p.from
	switch p.text {
	case "!", "-", "+", "~", "typeof", "void", "delete":
		return p.node(Operator, from, p.next().text, p.nested(p.operand))
	case "++", "--":
		p.next()
		return p.step(p.nested(p.operand))
	case "await", "yield":
		following := p.peek()
		if p.is("yield") && (following.text == "*" || !following.newline && startsOperand(following)) {
			p.next()
			if p.accept("*") {
				return p.node(Yield, from, "", p.wrap(Spread, "", p.assign()))
			}
			return p.node(Yield, from, "", p.assign())
		}
		if p.is("await") && startsOperand(following) {
			p.next()
			return p.nested(p.operand)
		}
	}
	n := p.primary()
	if n.Kind == Lambda && p.newline {
		return n
	}
	return p.suffixes(n, true)
}

func startsOperand(t token) bool {
	return t.kind != end && (t.kind != symbol || strings.Contains(" ( [ { ! - + ~ / /= < ++ -- ", " "+t.text+" "))
}

func (p *jsParser) step(target *Node) *Node {
	return p.wrap(Assign, "+", target, p.leaf(Number, p.from, "1"))
}

func (p *jsParser) suffixes(n *Node, calls bool) (result *Node) {
	var aside []*Node
	defer func() {
		if aside != nil {
			result = p.node(Operator, int(result.Offset), ",", append(aside, result)...)
		}
	}()
	for {
		switch p.text {
		case ".":
			p.next()
			n = p.member(n)
		case "?.":
			if p.next(); p.kind == word {
				n = p.member(n)
			}
		case "[":
			restore := p.bracketed()
			p.next()
			n = p.wrap(Member, "", n, p.expression())
			p.expect("]")
			restore()
		case "(":
			if !calls {
				return n
			}
			n = p.call(n, p.arguments()...)
		case "`":
			n = p.call(n, p.primary())
		case "++", "--", "!":
			if p.newline {
				return n
			}
			if p.next().text != "!" {
				n = p.step(n)
			}
		case "<":
			code := p.typeArguments()
			if code == nil {
				return n
			}
			if len(code.Kids) > 0 {
				aside = append(aside, code)
			}
		default:
			return n
		}
	}
}

func (p *jsParser) arguments() []*Node {
	defer p.bracketed()()
	p.next()
	return p.sequence(")", p.element)
}

// element parses an item of a list or of arguments, or what may turn out to be a parameter.
func (p *jsParser) element() *Node {
	var n *Node
	if p.accept("...") {
		n = p.wrap(Spread, "", p.assign())
	} else {
		n = p.assign()
	}
	if p.annotation(); p.accept("=") {
		return p.wrap(Assign, "", n, p.assign())
	}
	return n
}

func (p *jsParser) primary() *Node {
	switch p.kind {
	case number:
		return p.take(Number)
	case quote:
		if p.is("`") {
			return p.literal(p.to, quoting{closer: "`", embedded: p.substitution})
		}
		return p.literal(p.to, quoting{closer: p.text, oneLine: true})
	case word:
		return p.wordExpression()
	}
	switch p.text {
	case "(":
		return p.parenthesised()
	case "[":
		defer p.bracketed()()
		return p.list(p.element)
	case "{":
		defer p.bracketed()()
		return p.node(Dict, p.next().from, "", p.sequence("}", p.property)...)
	case "/", "/=":
		return p.regexp()
	case "<":
		return p.angled()
	case "@":
		return p.block(p.decorators(), p.assign())
	}
	return p.unexpected()
}

func (p *jsParser) substitution(i int) (*Node, int) {
	if !strings.HasPrefix(p.src[i:], "${") {
		return nil, i
	}
	defer p.bracketed()()
	p.seek(i + 2)
	n := p.expression()
	if !p.is("}") {
		p.fail()
	}
	return n, p.to
}

func (p *jsParser) wordExpression() *Node {
	switch p.text {
	case "true", "false", "null":
		return p.take(Constant)
	case "undefined":
		p.next()
		return p.null()
	case "function":
		name, function := p.function()
		return p.selfNamed(name, function)
	case "class":
		return p.selfNamed(p.class())
	case "new":
		return p.construction()
	case "async":
		following := p.peek()
		if !following.newline && following.kind == word && following.text != "in" && following.text != "of" && following.text != "as" && following.text != "instanceof" {
			p.next()
			return p.nested(p.primary)
		}
		if following.text == "(" || following.text == "<" {
			name := p.take(Name)
			if p.is("<") && !p.guess(p.skipTypeArguments) {
				return name
			}
			n := p.parenthesised()
			if n.Kind != Lambda {
				return p.call(name, n)
			}
			return n
		}
	}
	name := p.take(Name)
	if p.is("=>") {
		return p.arrow(p.wrap(List, "", name))
	}
	return name
}

// selfNamed lets a function or class that is an expression see its own name.
func (p *jsParser) selfNamed(name, n *Node) *Node {
	if name.Text == "" {
		return n
	}
	return p.wrap(Block, "", p.wrap(Declare, InBlock, name, n))
}

func (p *jsParser) construction() *Node {
	from := p.next().from
	if p.accept(".") {
		return p.member(p.opaque())
	}
	kids := []*Node{p.suffixes(p.nested(p.primary), false)}
	if p.is("(") {
		kids = append(kids, p.arguments()...)
	}
	return p.node(New, from, "", kids...)
}

func (p *jsParser) parenthesised() *Node {
	from := p.from
	if !p.is("(") {
		return p.unexpected()
	}
	items := p.arguments()
	var arrow *Node
	switch {
	case p.is("=>"):
		return p.arrow(p.node(List, from, "", items...))
	case p.is(":") && p.guess(func() bool {
		// In "a ? (b) : c => d", the colon starts no type.
		if p.annotation(); !p.is("=>") {
			return false
		}
		arrow = p.arrow(p.node(List, from, "", items...))
		return !p.beforeColon || p.is(":")
	}):
		return arrow
	case len(items) == 1:
		return items[0]
	}
	return p.node(Operator, from, ",", append([]*Node{p.null()}, items...)...)
}

func (p *jsParser) arrow(parameters *Node) *Node {
	p.next()
	if p.is("{") {
		return p.wrap(Lambda, "", parameters, p.wrap(Operator, "void", p.body()))
	}
	return p.wrap(Lambda, "", parameters, p.assign())
}

func (p *jsParser) function() (name, function *Node) {
	p.accept("async")
	p.next()
	p.accept("*")
	if name = p.named(""); p.kind == word {
		name = p.take(Name)
	}
	return name, p.method("")
}

// method parses a function from its parameters on. A signature alone gives null.
func (p *jsParser) method(how string) *Node {
	if p.is("<") {
		p.skipTypeArguments()
	}
	parameters := p.parameters()
	if p.annotation(); !p.is("{") {
		return p.null()
	}
	return p.wrap(Func, how, parameters, p.body())
}

func (p *jsParser) parameters() *Node {
	defer p.bracketed()()
	from := p.from
	p.expect("(")
	parameters := p.sequence(")", func() *Node {
		p.decorators()
		isField := false
		for p.isAny("public", "private", "protected", "readonly", "override") && p.peek().kind == word {
			p.next()
			isField = true
		}
		n := p.element()
		if isField && n.Kind == Name {
			return p.wrap(Operator, ",", n, p.wrap(Member, n.Text, p.named("this")))
		}
		return n
	})
	if len(parameters) > 0 && parameters[0].Kind == Name && parameters[0].Text == "this" {
		parameters = parameters[1:]
	}
	return p.node(List, from, "", parameters...)
}

func (p *jsParser) key() *Node {
	switch {
	case p.kind == word, p.kind == number:
		return p.take(String)
	case p.accept("["):
		defer p.bracketed()()
		defer p.expect("]")
		return p.element()
	}
	return p.nested(p.primary)
}

// modifiers skips the words before a member's name, and returns Getter if it is one.
func (p *jsParser) modifiers() (how string) {
	for p.isAny("async", "get", "set", "static", "public", "private", "protected", "readonly", "abstract", "override", "declare", "accessor") {
		if following := p.peek(); following.kind == symbol && following.text != "[" && following.text != "*" {
			break
		}
		if p.next().text == "get" {
			how = Getter
		}
	}
	p.accept("*")
	return how
}

func (p *jsParser) property() *Node {
	if p.accept("...") {
		return p.wrap(Spread, "", p.assign())
	}
	how := p.modifiers()
	key := p.key()
	switch name := p.leaf(Name, int(key.Offset), key.Text); {
	case p.is("("), p.is("<"):
		return p.wrap(Pair, "", key, p.method(how))
	case p.accept(":"):
		return p.wrap(Pair, "", key, p.assign())
	case p.accept("="):
		return p.wrap(Pair, "", key, p.wrap(Assign, "", name, p.assign()))
	default:
		return p.wrap(Pair, "", key, name)
	}
}

func (p *jsParser) class() (name, class *Node) {
	from := p.next().from
	if name = p.named(""); p.kind == word && !p.isAny("extends", "implements") {
		name = p.take(Name)
	}
	var bases, members []*Node
	for p.isAny("<", "extends", "implements", ",") {
		switch {
		case p.is("<"):
			p.skipTypeArguments()
		case p.next().text == "extends":
			bases = append(bases, p.suffixes(p.nested(p.primary), true))
		default:
			p.skipType()
		}
	}
	defer p.bracketed()()
	p.expect("{")
	for !p.atCloser() {
		if !p.accept(";") {
			members = append(members, p.advancing(p.classMember))
		}
	}
	p.expect("}")
	return name, p.node(Class, from, "", p.node(List, from, "", bases...), p.block(members...))
}

func (p *jsParser) classMember() *Node {
	if p.is("@") {
		return p.decorators()
	}
	if p.is("static") && p.peek().text == "{" {
		p.next()
		return p.body()
	}
	how := p.modifiers()
	key, value := p.key(), p.null()
	_ = p.accept("?") || p.accept("!")
	if p.is("(") || p.is("<") {
		value = p.method(how)
	} else if p.annotation(); p.accept("=") {
		// An arrow in a field belongs to the instance, as a method does.
		if value = p.assign(); value.Kind == Lambda {
			value = p.wrap(Func, "", value.Kids[0], p.wrap(Return, "", value.Kids[1]))
		}
	}
	return p.wrap(Assign, "", p.wrap(Member, "", p.named("this"), key), value)
}

func (p *jsParser) decorators() *Node {
	var all []*Node
	for p.accept("@") {
		all = append(all, p.suffixes(p.nested(p.primary), true))
	}
	return p.block(all...)
}
