package powershell

import (
	"slices"
	"strconv"
	"strings"

	"github.com/doorseal/doorseal/scanner/internal/flow"
)

const (
	// maxItems bounds a list that is kept item by item.
	maxItems = 1 << 14
	// codedRun is how many characters given by number make an encoding. Honest code has a quote or an escape.
	codedRun = 8
)

type shape uint8

const (
	plain shape = iota
	numeric
	coded // characters that were given by their numbers
	listed
)

// A value is text, a list, an object or a script block. The zero value is $null.
type value struct {
	text   flow.Value
	shape  shape
	items  []value // never lists themselves
	object *object
	block  *closure
	// others holds the texts that it has after other branches.
	others []flow.Value
}

// An object is a hash table, a .NET type or an instance of one.
type object struct {
	class  string
	fields map[string]value
	// data is all that was put into it, in the manner of JSON.
	data flow.Value
	// place is the address or the file that a stream is tied to.
	place flow.Value
}

// A closure is a script block, with the code that it stands in.
type closure struct {
	*node
	code flow.Code
}

func of(v flow.Value) value { return value{text: v} }

func known(s string) value { return of(flow.Known(s)) }

func integer(n int) value { return value{text: flow.Known(strconv.Itoa(n)), shape: numeric} }

func derived(inputs ...value) value { return of(flow.Derived(flatten(inputs)...)) }

func newObject(class string) value {
	return value{object: &object{class: class, fields: map[string]value{}}}
}

// list returns the values as one list. As in a pipeline, a list of one is that one.
func list(values ...value) value {
	var items []value
	for _, v := range values {
		if items = append(items, v.each()...); len(items) > maxItems {
			return derived(values...)
		}
	}
	if len(items) == 1 {
		return items[0]
	}
	return value{shape: listed, items: items}
}

func (v value) isNull() bool {
	return v.text.Text == "" && len(v.items) == 0 && v.object == nil && v.block == nil
}

func (v value) is(class string) bool { return v.object != nil && v.object.class == class }

func (v value) each() []value {
	if v.shape == listed || v.isNull() {
		return v.items
	}
	return []value{v}
}

// flat returns v as the text that it stands for in a string.
func (v value) flat() flow.Value { return v.joined(" ") }

// joined is flat with a separator. A run of characters given by number is an encoding.
func (v value) joined(separator string) flow.Value {
	switch {
	case v.is("hashtable"):
		return flow.Join("", flow.Known("{"), v.object.data, flow.Known("}"))
	case v.object != nil:
		return flow.Derived(v.object.data)
	case v.block != nil:
		return v.block.code.Literal(v.block.text)
	case v.shape == coded && len(v.text.Text) >= codedRun:
		return v.text.Mixing(flow.From(flow.Decoded, "character codes"))
	case v.shape != listed:
		return v.text
	}
	all := flow.Join(separator, flatten(v.items)...)
	if len(v.items) >= codedRun && !slices.ContainsFunc(v.items, func(item value) bool { return item.shape != coded }) {
		return all.Mixing(flow.From(flow.Decoded, "character codes"))
	}
	return all
}

func (v value) lower() string { return strings.ToLower(v.flat().Text) }

func (v value) number() (int, bool) { return parseNumber(v.text.Text) }

// with returns other text that has v's origins.
func (v value) with(text string) value { return of(v.flat().With(text)) }

// characters returns known text as a list, and anything else as it is.
func (v value) characters() value {
	if v.shape == listed || !v.flat().IsKnown() {
		return v
	}
	return v.parts(strings.SplitN(v.text.Text, "", maxItems+1))
}

func (v value) parts(texts []string) value {
	items, whole := make([]value, len(texts)), v.flat()
	for i, text := range texts {
		items[i] = of(whole.With(text))
	}
	return list(items...)
}

func (v value) mapped(change func(value) value) value {
	var items []value
	for _, item := range v.each() {
		items = append(items, change(item))
	}
	return list(items...)
}

func flatten(values []value) []flow.Value {
	flat := make([]flow.Value, len(values))
	for i, v := range values {
		flat[i] = v.flat()
	}
	return flat
}

// nth returns one of the values, or $null.
func nth(values []value, i int) value {
	if i >= 0 && i < len(values) {
		return values[i]
	}
	return value{}
}

// either returns what stands for both a and b, where it is not known which branch ran.
func either(a, b value) value {
	switch {
	case a.isNull():
		return b
	case b.isNull():
		return a
	case !a.flat().IsKnown() && a.flat().Has(flow.Fetched, flow.Decoded) && b.flat().IsKnown():
		a, b = b, a
	}
	if b.text.Text != "" && a.text.Text != "" {
		b.others = append([]flow.Value{a.text}, a.others[:min(len(a.others), 2)]...)
		b.text = b.text.Mixing(a.text)
	}
	return b
}

// set stores a field.
func (o *object) set(name string, v value) {
	o.fields[strings.ToLower(name)] = v
	quote := flow.Known(`"`)
	if v.is("hashtable") {
		quote = flow.Value{}
	}
	if len(o.data.Text) > 1<<14 {
		o.data = flow.Derived(o.data)
	}
	o.data = flow.Join("", o.data, flow.Known(`"`+name+`":`), quote, v.flat(), quote, flow.Known(","))
}
