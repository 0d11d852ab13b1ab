package syntax

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// enclosed parses a sequence from its opening bracket.
func (p *pyParser) enclosed(closer string, item func() *Node) []*Node {
	p.brackets++
	defer func() { p.brackets-- }()
	p.next()
	return p.sequence(closer, item)
}

func (p *pyParser) startsItem() bool {
	return p.continues() && (p.kind != symbol || p.isAny("(", "[", "{", "-", "+", "~", "*", "...")) && !p.isAny("in", "for", "from")
}

// tuple parses items with commas between and no brackets around.
func (p *pyParser) tuple() *Node { return p.commas(p.starred) }

func (p *pyParser) commas(item func() *Node) *Node {
	items := []*Node{item()}
	if !p.is(",") {
		return items[0]
	}
	for p.follows(",") && p.startsItem() {
		items = append(items, item())
	}
	return p.wrap(List, "", items...)
}

// loopTargets parses what stands between "for" and its collection.
func (p *pyParser) loopTargets() *Node {
	defer p.expect("in")
	return p.commas(func() *Node {
		if p.accept("*") {
			return p.wrap(Spread, "*", p.nested(p.operand))
		}
		return p.nested(p.operand)
	})
}

func (p *pyParser) starred() *Node {
	if p.is("*") || p.is("**") {
		stars := p.next().text
		return p.wrap(Spread, stars, p.test())
	}
	return p.test()
}

func (p *pyParser) item() *Node {
	n := p.starred()
	if p.follows("as") {
		return p.bind(p.nested(p.operand), n)
	}
	return n
}

func (p *pyParser) test() *Node { return p.nested(p.bareTest) }

func (p *pyParser) bareTest() *Node {
	n := p.binary(0)
	switch {
	case p.follows(":="):
		return p.bind(n, p.test())
	case p.follows("if"):
		test := p.binary(0)
		p.expect("else")
		return p.node(If, int(n.Offset), "", test, n, p.test())
	}
	return n
}

func (p *pyParser) operator() (string, int) {
	if !p.continues() {
		return "", 0
	}
	switch p.text {
	case "or":
		return "||", level("||")
	case "and":
		return "&&", logicalLevel
	case "not":
		if p.peek().text != "in" {
			return "", 0
		}
		p.next()
		return "in", level("|")
	case "==":
		return p.text, level("|")
	case "in", "is", "!=", "<", ">", "<=", ">=":
		// Unlike C's, comparisons bind no more tightly than the bitwise operators.
		return "in", level("|")
	case "//", "@":
		return p.text, level("*")
	}
	return p.text, level(p.text)
}

func (p *pyParser) operand() *Node {
	from := p.from
	switch p.text {
	case "not":
		p.next()
		return p.node(Operator, from, "!", p.binary(logicalLevel))
	case "-", "+", "~":
		return p.node(Operator, from, p.next().text, p.nested(p.operand))
	case "await":
		p.next()
		return p.nested(p.operand)
	case "yield":
		if p.next(); p.follows("from") {
			return p.node(Yield, from, "", p.wrap(Spread, "", p.test()))
		} else if p.startsItem() {
			return p.node(Yield, from, "", p.tuple())
		}
		return p.null()
	case "lambda":
		var parameters []*Node
		for p.next(); !p.is(":") && (len(parameters) == 0 || p.accept(",")); {
			parameters = append(parameters, p.parameter(false)())
		}
		p.expect(":")
		return p.node(Lambda, from, "", p.node(List, from, "", parameters...), p.test())
	}
	n := p.atom()
	for p.continues() {
		switch {
		case p.accept("."):
			n = p.member(n)
			n.Text = normalName(n.Text)
		case p.is("("):
			n = p.call(n, p.arguments()...)
		case p.is("["):
			n = p.subscript(n)
		default:
			return n
		}
	}
	return n
}

// normalName spells a name as Python does, to which "ｅｘｅｃ" is "exec".
func normalName(name string) string { return norm.NFKC.String(name) }

func (p *pyParser) arguments() []*Node {
	return p.enclosed(")", func() *Node {
		n := p.item()
		if n.Kind == Name && p.accept("=") {
			return p.wrap(Pair, "", p.quoted(n.Text), p.item())
		}
		return p.comprehension(n, "")
	})
}

func (p *pyParser) subscript(object *Node) *Node {
	keys := p.enclosed("]", func() *Node {
		bounds := []*Node{object, p.null(), p.null(), p.null()}
		for i := 1; i < len(bounds); i++ {
			if !p.isAny(":", ",", "]") {
				bounds[i] = p.comprehension(p.starred(), "")
			}
			if more := p.accept(":"); !more && i == 1 {
				return bounds[1]
			} else if !more {
				break
			}
		}
		return p.wrap(Slice, "", bounds...)
	})
	switch {
	case len(keys) != 1:
		return p.wrap(Opaque, "", append(keys, object)...)
	case keys[0].Kind == Slice && keys[0].Kids[0] == object:
		return keys[0]
	}
	return p.wrap(Member, "", object, keys[0])
}

// comprehension parses the loops that may follow an item.
func (p *pyParser) comprehension(item *Node, makes string) *Node {
	if !p.is("for") && !p.is("async") {
		return item
	}
	var clauses []*Node
	for p.isAny("for", "async", "if") {
		p.accept("async")
		if from := p.from; p.next().text == "for" {
			clauses = append(clauses, p.node(Each, from, "", p.loopTargets(), p.binary(0), item))
		} else {
			clauses = append(clauses, p.node(If, from, "", p.binary(0), item))
		}
	}
	if item.Kind == Pair {
		item.Kind = List
	}
	body := p.wrap(Yield, "", item)
	for _, clause := range slices.Backward(clauses) {
		clause.Kids[len(clause.Kids)-1], body = body, clause
	}
	return p.wrap(Collect, makes, body)
}

func (p *pyParser) atom() *Node {
	from := p.from
	switch {
	case p.atString():
		parts := []*Node{p.stringLiteral()}
		for p.continues() && p.atString() {
			parts = append(parts, p.stringLiteral())
		}
		if len(parts) == 1 {
			return parts[0]
		}
		return p.node(Template, from, "", parts...)
	case p.kind == number:
		return p.take(Number)
	case p.isAny("True", "False"):
		return p.leaf(Constant, from, strings.ToLower(p.next().text))
	case p.accept("None"), p.accept("..."):
		return p.null()
	case p.kind == word:
		n := p.take(Name)
		n.Text = normalName(n.Text)
		return n
	case p.is("["):
		if packed := p.numbers(); packed != nil {
			return packed
		}
		return p.display(List, "]")
	case p.is("("):
		return p.display(List, ")")
	case p.is("{"):
		return p.display(Dict, "}")
	}
	return p.unexpected()
}

// display parses a list, a tuple, a set, a dictionary or a plain bracket.
func (p *pyParser) display(kind Kind, closer string) *Node {
	from, comma := p.from, false
	items := p.enclosed(closer, func() *Node {
		n, makes := p.item(), ""
		if closer == "}" && p.accept(":") {
			n, makes = p.wrap(Pair, "", n, p.item()), Keys
		} else if n.Kind != Spread || n.Text != "**" {
			kind = List
		}
		comma = p.is(",")
		if p.isAny("for", "async") {
			n, kind = p.comprehension(n, makes), Collect
		}
		return n
	})
	if len(items) == 1 && (kind == Collect || closer == ")" && !comma) {
		return items[0]
	}
	if kind == Collect {
		kind = List
	}
	return p.node(kind, from, "", items...)
}

func (p *pyParser) atString() bool {
	if p.kind == word && len(p.text) <= 2 && strings.Trim(p.text, "rRbBfFuUtT") == "" {
		return p.at(p.to) == '"' || p.at(p.to) == '\''
	}
	return p.kind == quote && !p.is("`")
}

// stringLiteral parses one string literal.
func (p *pyParser) stringLiteral() *Node {
	prefix, i := "", p.from
	if p.kind == word {
		prefix, i = strings.ToLower(p.text), p.to
	}
	q := quoting{closer: p.src[i : i+1], raw: strings.Contains(prefix, "r"), lenient: true, oneLine: true}
	if triple := strings.Repeat(q.closer, 3); strings.HasPrefix(p.src[i:], triple) {
		q.closer, q.oneLine = triple, false
	}
	if strings.ContainsAny(prefix, "ft") {
		q.embedded = p.field
	}
	return p.literal(i+len(q.closer), q)
}

// field parses a replacement field of an f-string.
func (p *pyParser) field(i int) (*Node, int) {
	switch c := p.src[i]; {
	case (c == '{' || c == '}') && p.at(i+1) == c:
		return p.quoted(string(c)), i + 2
	case c != '{':
		return nil, i
	case p.at(i-1) == 'N' && p.at(i-2) == '\\' && p.at(i-3) != '\\':
		return p.opaque(), p.after(i, "}")
	}
	return p.replacement(i + 1)
}

// replacement parses a field from after its opening brace, and returns where it ends.
func (p *pyParser) replacement(i int) (*Node, int) {
	p.brackets++
	defer func() { p.brackets-- }()
	p.seek(i)
	n := p.nested(p.tuple)
	if p.is("!") && p.at(p.to) == 'r' {
		n = p.wrap(Template, "", p.quoted("'"), n, p.quoted("'"))
	}
	// What is left is a format, which may have fields of its own.
	var inner []*Node
	for i = p.from; i < len(p.src) && p.src[i] != '}'; {
		if i++; p.src[i-1] == '{' {
			inner = append(inner, p.nested(func() (field *Node) {
				field, i = p.replacement(i)
				return field
			}))
		}
	}
	if inner != nil {
		n = p.wrap(Operator, ",", append(inner, n)...)
	}
	return n, min(i+1, len(p.src))
}
