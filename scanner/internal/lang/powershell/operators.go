package powershell

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// maxGrowth bounds the text that one replacement or repetition may make.
const maxGrowth = 1 << 20

func (s *session) unary(operator string, v value) value {
	switch n, isNumber := v.number(); {
	case operator == "discard":
		return value{}
	case operator == ",", operator == "+":
		return v
	case operator == "-join":
		return of(v.joined(""))
	case operator == "-split":
		return v.parts(strings.Fields(v.flat().Text))
	case operator == "-" && isNumber:
		return integer(-n)
	}
	return derived()
}

func (s *session) binary(n *node) value {
	left := s.eval(n.kids[0])
	for rest := n.kids[1:]; len(rest) > 0; {
		if rest[0].text != "," {
			left, rest = s.paid(s.operate(rest[0].text, left, s.eval(rest[0].kids[0]))), rest[1:]
			continue
		}
		// An empty string keeps its place here, as in "-replace 'x', ''".
		items := []value{left}
		for ; len(rest) > 0 && rest[0].text == ","; rest = rest[1:] {
			items = append(items, s.eval(rest[0].kids[0]))
		}
		if left = list(items...); len(left.each()) < len(items) && len(items) <= maxItems {
			left = value{shape: listed, items: scalars(items)}
		}
	}
	return left
}

func scalars(items []value) []value {
	for i, item := range items {
		if item.shape == listed {
			items[i] = of(item.flat())
		}
	}
	return items
}

func (s *session) operate(operator string, left, right value) value {
	switch operator {
	case "?":
		return either(right, left)
	case ":":
		return either(left, right)
	case "as":
		if right.object != nil {
			return s.cast(right.object.class, left)
		}
		return left
	case "join":
		return of(left.joined(right.flat().Text))
	case "f":
		return format(left, right.each())
	case "replace", "ireplace", "creplace":
		if left.flat().IsUnknown() && left.flat().Has(flow.Credential) {
			left = of(flow.Pick(left.flat(), nth(right.each(), 0).flat().Text))
		}
		return left.mapped(func(item value) value { return s.replacePattern(operator, item, right.each()) })
	case "split", "isplit", "csplit":
		if pattern := s.compile(operator, nth(right.each(), 0)); pattern != nil && left.flat().IsKnown() {
			return left.parts(pattern.Split(left.flat().Text, -1))
		}
		return derived(left)
	case "+", "-", "*", "/", "%", "..", "bxor", "band", "bor":
		return arithmetic(operator, left, right)
	}
	s.m.Test(append(flatten(right.each()), left.flat())...)
	if strings.HasSuffix(operator, "match") {
		s.define("matches", derived(left))
	}
	return derived()
}

func arithmetic(operator string, left, right value) value {
	a, leftIsNumber := left.number()
	b, rightIsNumber := right.number()
	switch {
	case operator == "+" && (left.shape == listed || left.object != nil):
		return value{shape: listed, items: list(left, right).each()}
	case operator == "+" && right.shape == coded && (left.shape == coded || left.isNull()):
		return value{text: flow.Join("", left.text, right.text), shape: coded}
	case operator == "+" && (left.shape != numeric || !rightIsNumber):
		return of(flow.Join("", left.flat(), right.flat()))
	case operator == "bxor" && (!leftIsNumber || !rightIsNumber):
		return of(flow.Decode("xor", derived(left, right).text))
	case !leftIsNumber || !rightIsNumber:
		return derived(left, right)
	}
	switch operator {
	case "+":
		return integer(a + b)
	case "-":
		return integer(a - b)
	case "*":
		return integer(a * b)
	case "bxor":
		return value{text: flow.Decode("xor", left.text).With(strconv.Itoa(a ^ b)), shape: numeric}
	case "..":
		return span(a, b)
	}
	return derived(left, right)
}

func span(from, to int) value {
	step := 1
	if to < from {
		step = -1
	}
	if (to-from)*step >= maxItems {
		return derived()
	}
	var items []value
	for n := from; n != to+step; n += step {
		items = append(items, integer(n))
	}
	return list(items...)
}

// format fills in "{0}" and its kin.
func format(pattern value, args []value) value {
	var parts []flow.Value
	whole := pattern.flat()
	for rest := whole.Text; rest != ""; {
		before, after, opened := strings.Cut(rest, "{")
		parts, rest = append(parts, whole.With(strings.ReplaceAll(before, "}}", "}"))), after
		field, _, _ := strings.Cut(after[:min(len(after), 32)], "}")
		position, _, _ := strings.Cut(strings.ReplaceAll(field, ",", ":"), ":")
		if i, ok := parseNumber(position); ok {
			parts, rest = append(parts, nth(args, i).flat()), rest[min(len(rest), len(field)+1):]
		} else if opened {
			parts, rest = append(parts, flow.Known("{")), strings.TrimPrefix(rest, "{")
		}
	}
	return of(flow.Join("", parts...))
}

// compile returns nil for a pattern that is unknown, or that only .NET can read.
func (s *session) compile(operator string, pattern value) *regexp.Regexp {
	source := pattern.flat()
	if !source.IsKnown() || len(source.Text) > 256 || !s.m.Spend(100) {
		return nil
	}
	if !strings.HasPrefix(operator, "c") {
		source.Text = "(?i)" + source.Text
	}
	compiled, _ := regexp.Compile(source.Text)
	return compiled
}

func (s *session) replacePattern(operator string, subject value, args []value) value {
	text, by := subject.flat(), nth(args, 1).flat()
	if text.IsUnknown() {
		return derived(subject, of(by))
	}
	pattern := s.compile(operator, nth(args, 0))
	if pattern == nil || len(text.Text)*len(by.Text) > maxGrowth || !s.m.Spend(len(text.Text)/8) {
		return derived(subject, of(by))
	}
	return of(text.With(pattern.ReplaceAllString(text.Text, by.Text)).Mixing(by))
}

func (s *session) cast(class string, v value) value {
	switch class {
	case "void":
		return value{}
	case "bool":
		return derived()
	case "string":
		return of(v.flat())
	case "char":
		return character(v)
	case "char[]":
		if v.shape == listed {
			return v.mapped(character)
		}
		return v.characters()
	case "int", "int32", "byte":
		if _, ok := v.number(); ok {
			v.shape = numeric
		} else if runes := []rune(v.text.Text); len(runes) == 1 && v.text.IsKnown() {
			return integer(int(runes[0]))
		}
	case "type":
		return newObject(className(v.flat().Text))
	}
	return v
}

func character(v value) value {
	if n, ok := v.number(); ok && (v.shape == numeric || n > 9) {
		return value{text: v.text.With(string(rune(n))), shape: coded} //nolint:gosec // parseNumber gives 32 bits
	}
	if !v.flat().IsKnown() {
		return of(flow.Decode("character codes", v.flat()))
	}
	return v
}

// element returns owner[position].
func element(owner, position value) value {
	if owner.object != nil {
		if field, ok := owner.object.fields[position.lower()]; ok {
			return field
		}
	}
	items, whole := owner.characters().each(), owner.flat()
	opaque := owner.shape != listed && !whole.IsKnown() || owner.object != nil
	return position.mapped(func(at value) value {
		i, ok := at.number()
		if !ok || opaque {
			return of(flow.Select(whole, at.flat().Text))
		}
		if i < 0 {
			i += len(items)
		}
		return nth(items, i)
	})
}

// stringMethod returns the result of one of String's methods, if name is one.
func (s *session) stringMethod(name string, v value, args []value) (value, bool) {
	whole, first := v.flat(), nth(args, 0).flat()
	switch name {
	case "tostring", "normalize", "clone":
		return of(whole), true
	case "tolower", "tolowerinvariant":
		return v.with(strings.ToLower(whole.Text)), true
	case "tochararray":
		return v.characters(), true
	case "trim", "trimstart", "trimend":
		cut, text := list(args...).joined("").Text, whole.Text
		if cut == "" {
			cut = " \t\r\n"
		}
		if name != "trimend" {
			text = strings.TrimLeft(text, cut)
		}
		if name != "trimstart" {
			text = strings.TrimRight(text, cut)
		}
		return v.with(text), true
	case "replace":
		if by := nth(args, 1).flat(); first.Text != "" && strings.Count(whole.Text, first.Text)*len(by.Text) < maxGrowth {
			return of(whole.With(strings.ReplaceAll(whole.Text, first.Text, by.Text)).Mixing(by)), true
		}
	case "split":
		if whole.IsKnown() && first.IsKnown() {
			return v.parts(strings.FieldsFunc(whole.Text, func(r rune) bool { return strings.ContainsRune(first.Text, r) || len(args) == 0 && r == ' ' })), true
		}
	case "substring", "remove", "insert":
		return slice(name, v, args), true
	case "contains", "startswith", "endswith", "equals", "indexof", "containskey":
		s.m.Test(whole, first)
		return derived(), true
	}
	return value{}, false
}

func slice(name string, v value, args []value) value {
	text := v.flat().Text
	from, ok := nth(args, 0).number()
	length := len(text) - from
	if len(args) > 1 && name != "insert" && ok {
		length, ok = args[1].number()
	}
	// The home and the project have stand-ins, whose letters are not the real ones.
	if !ok || !v.flat().IsKnown() || strings.Contains(text, "/@") || from < 0 || length < 0 || from+length > len(text) {
		return derived(append(args, v)...)
	}
	switch name {
	case "remove":
		return v.with(text[:from] + text[from+length:])
	case "insert":
		return of(flow.Join("", v.with(text[:from]).text, nth(args, 1).flat(), flow.Known(text[from:])))
	}
	return v.with(text[from : from+length])
}
