package script

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/doorseal/doorseal/scanner/internal/flow"
)

type kind uint8

const (
	data    kind = iota // text, bytes, or anything unknown
	scalar              // a number or a truth value
	nothing             // null, undefined or None
	list
	dict // also an object, a class or a module
	function
	library // a part of the library, by name
	choice  // one of several values
)

// A value is what the interpreter knows of one. Lists, dicts and unknown values
// are shared and changed in place, as they are in the program.
type value struct {
	flow.Value
	kind kind
	// scrambled marks data that was picked out of a literal piece by piece, as a
	// hand-written decoder does.
	scrambled bool
	// pastEnd marks the unknown that an index past a list's last item gives.
	pastEnd bool
	// spelled counts the letters in it that were given as character codes.
	spelled uint8
	visited uint32
	// name is a library value's dotted name. For others it is a type that has
	// methods in the library, such as "Path", or one of the shapes below.
	name  string
	items []*value
	// fields may be nil. Bases are searched for what it lacks.
	fields *table
	bases  []*value
	// A function has a closure or is native. A method that was read has a self.
	closure *closure
	native  effect
	self    *value
	// sink takes what is written to a file, a socket, a request or a process.
	sink func(written *value)
	// load returns what a JSON file really holds here. Only running it is worth that.
	load func() *value
	// spells is the object of which this text is the JSON.
	spells *value
	// records is the choice of objects, if this choice was made from a field of each.
	records *value
}

// Shapes of values.
const (
	characters = "characters" // the list of the text's characters
	codes      = "codes"      // the list of the text's character codes
	regexpType = "RegExp"
	pathType   = "Path"
	classType  = "class"
	// A guess is the member of its self that the rest of the name gives.
	guessed = "."
)

const (
	// maxChoices bounds the alternatives that are kept apart.
	maxChoices = 24
	maxItems   = 4096
)

// These are shared, since null and scalars are never changed.
var (
	null      = &value{Value: flow.Value{Text: flow.Unknown}, kind: nothing}
	anyScalar = &value{Value: flow.Value{Text: flow.Unknown}, kind: scalar}

	smallIntegers = sync.OnceValue(func() (all *[256]value) {
		all = new([256]value)
		for n := range all {
			all[n] = value{Value: flow.Known(strconv.Itoa(n)), kind: scalar}
		}
		return all
	})
)

func integer(n int) *value {
	if small := smallIntegers(); n >= 0 && n < len(small) {
		return &small[n]
	}
	return &value{Value: flow.Known(strconv.Itoa(n)), kind: scalar}
}

func of(v flow.Value) *value { return &value{Value: v} }
func known(s string) *value  { return of(flow.Known(s)) }
func unknown() *value        { return of(flow.Derived()) }
func newDict() *value        { return &value{Value: flow.Derived(), kind: dict} }

func named(name string) *value { return &value{Value: flow.Derived(), kind: library, name: name} }

func listOf(items ...*value) *value {
	return &value{Value: flow.Derived(), kind: list, items: items}
}

func nativeFunction(f effect) *value {
	return &value{Value: flow.Derived(), kind: function, native: f}
}

// with returns text that was made from v's.
func (v *value) with(text string) *value {
	return &value{Value: v.With(text), scrambled: v.scrambled, spelled: v.spelled}
}

// as gives a new value a type.
func (v *value) as(name string) *value {
	v.name = name
	return v
}

func (v *value) integer() (int, bool) {
	if v.kind != scalar || v == anyScalar {
		return 0, false
	}
	n, err := strconv.Atoi(v.Text)
	return n, err == nil
}

// isText reports whether v is text of which something is known.
func (v *value) isText() bool { return v.kind == data && v.Text != flow.Unknown }

// isBlank reports whether nothing is known of v but where it came from.
func (v *value) isBlank() bool {
	return v.kind == data && v.Text == flow.Unknown && v.fields == nil && v.sink == nil && v.name == "" && v.load == nil
}

func (v *value) saysNothing() bool {
	return v.kind == scalar || v.isBlank() && len(v.Origins) == 0 && len(v.items) == 0 && !v.scrambled
}

func (v *value) isCallable() bool {
	return v.kind == function || v.kind == library || v.kind == choice && slices.ContainsFunc(v.items, (*value).isCallable)
}

// isOn reports whether an option is given and not plainly off.
func (v *value) isOn() bool { return v.kind != nothing && v.Text != "false" && v.Text != "0" }

// alternatives returns the values that v may be.
func (v *value) alternatives() []*value {
	if v.kind == choice {
		return v.items
	}
	return []*value{v}
}

// either returns a value that may be a or b. Null and empty text give way, since
// they stand for "not set" far more often than they are used.
func either(a, b *value) *value {
	switch {
	case a == nil, a == b, a.kind == nothing:
		return b
	case b.kind == nothing, b.kind == data && b.Text == "":
		return a
	case a.kind == data && a.Text == "":
		return b
	case a.kind == scalar && b.kind == scalar && a.Text != b.Text:
		return anyScalar
	case a.kind == choice && slices.Contains(a.items, b), b.saysNothing() && slices.ContainsFunc(a.alternatives(), b.isCoveredBy):
		return a
	}
	var room [maxChoices]*value
	all := append(room[:0], a.alternatives()...)
	for _, v := range b.alternatives() {
		all = addAlternative(all, v)
	}
	if len(all) == 1 {
		return all[0]
	}
	result := &value{Value: flow.Derived(a.Value, b.Value), kind: choice, items: append([]*value(nil), all...)}
	result.scrambled = a.scrambled || b.scrambled
	return result
}

// isCoveredBy reports whether v, which says nothing, adds nothing to a choice that has other.
func (v *value) isCoveredBy(other *value) bool {
	return other.isBlank() && (v.pastEnd || !other.pastEnd)
}

func addAlternative(all []*value, v *value) []*value {
	vague := func(v *value) bool { return v.isBlank() || v.kind == scalar }
	for i, old := range all {
		switch {
		case old == v, old.kind == library && v.kind == library && old.name == v.name:
			return all
		case old.kind == v.kind && (v.kind == scalar || v.isText()) && old.Text == v.Text && v.fields == nil && v.sink == nil:
			if len(v.Origins) > 0 {
				all[i] = old.with(old.Text).as(old.name)
				all[i].Value = old.Mixing(v.Value)
			}
			return all
		case vague(old) && vague(v), i == maxChoices-1:
			all[i] = &value{Value: flow.Derived(old.Value, v.Value), scrambled: old.scrambled || v.scrambled, pastEnd: old.pastEnd && v.pastEnd}
			return all
		}
	}
	return append(all, v)
}

// varying runs body once for each variant of the choices that it passes to
// [interpreter.one]. Choices vary together, so each is tried at least once.
func (in *interpreter) varying(body func() *value) (result *value) {
	variant, variants, records := in.variant, in.variants, in.records
	in.variants, in.records = 1, nil
	for in.variant = 0; in.variant < in.variants && !in.halted; in.variant++ {
		in.spend(1)
		result = either(result, body())
	}
	result = orNull(result).outOf(in.records)
	in.variant, in.variants, in.records = variant, variants, records
	return result
}

// outOf returns v, which remembers the records that it was taken from if it is a choice.
func (v *value) outOf(records *value) *value {
	if v.kind != choice || records == nil || v.records == records {
		return v
	}
	copied := *v
	copied.records = records
	return &copied
}

func (in *interpreter) one(v *value) *value {
	if v.kind != choice {
		return v
	}
	in.variants, in.records = max(in.variants, len(v.items)), cmp.Or(in.records, v.records)
	return v.items[in.variant%len(v.items)]
}

func orNull(v *value) *value {
	if v == nil {
		return null
	}
	return v
}

// derive returns an unknown value that was computed from others. It is no longer
// any file's content.
func (in *interpreter) derive(inputs ...*value) *value { return computed(in.gather(64, inputs...)) }

func computed(result flow.Value) *value {
	if result.Has(flow.Stored) {
		result = result.Without(flow.Stored)
	}
	return of(result)
}

// gather collects the origins in values, looking into at most limit containers.
func (in *interpreter) gather(limit int, inputs ...*value) flow.Value {
	result := flow.Derived()
	in.walk(limit, inputs, func(v *value) {
		if len(v.Origins) > 0 {
			result = result.Mixing(v.Value)
		}
	})
	return result
}

// walk visits values and what is in them, looking into at most limit containers. Visit may not walk.
func (in *interpreter) walk(limit int, inputs []*value, visit func(*value)) {
	in.visit++
	queue := append(in.queue[:0], inputs...)
	for i := 0; i < len(queue); i++ {
		v := queue[i]
		visit(v)
		if v.items == nil && v.fields == nil || v.visited == in.visit || v.kind == function || v.name == classType || len(queue) > 16*limit {
			continue
		}
		v.visited = in.visit
		queue = append(queue, v.items...)
		for _, field := range v.fields.all() {
			queue = append(queue, field.value)
		}
	}
	in.queue = queue
	in.spend(len(queue) / 4)
}

// flat returns a value as the text that a file or a server would get: containers become JSON.
func (in *interpreter) flat(v *value) flow.Value {
	if v = in.one(v); v.kind != list && v.kind != dict && (v.fields == nil || v.isText()) {
		in.spend(len(v.Text) / 256)
		return v.Value
	}
	return in.json(v)
}

func (in *interpreter) json(v *value) flow.Value {
	r := renderer{in: in, left: 400}
	r.write(v, 0)
	in.spend(400 - r.left + r.Len()/256)
	result := in.gather(1000, v)
	if v.kind != data {
		result = result.Without(flow.Stored)
	}
	return result.With(r.String())
}

type renderer struct {
	strings.Builder
	in   *interpreter
	left int
}

func (r *renderer) write(v *value, depth int) {
	v = r.in.one(v)
	switch r.left--; {
	case r.left < 0 || depth > 12 || r.Len() > 1<<16 || v.kind == function:
		r.WriteString(flow.Unknown)
	case v.kind == scalar:
		r.WriteString(v.Text)
	case v.isText():
		r.WriteString(`"` + escapeJSON(v.Text) + `"`)
	case v.kind == list, v.kind == data && len(v.items) > 0:
		r.WriteByte('[')
		for i, item := range v.items[:min(len(v.items), r.left)] {
			if i > 0 {
				r.WriteByte(',')
			}
			r.write(item, depth+1)
		}
		r.WriteByte(']')
	case v.kind == dict, v.wasChanged(4):
		r.writeFields(v, depth)
	default:
		r.WriteString(flow.Unknown)
	}
}

func (r *renderer) writeFields(v *value, depth int) {
	separator := ""
	r.WriteByte('{')
	if v.kind != dict || len(v.Origins) > 0 {
		r.WriteString(flow.Unknown)
		separator = ","
	}
	for _, field := range v.fields.all() {
		if r.left > 0 && (!field.guessed || field.value.wasChanged(4)) {
			r.WriteString(separator + `"` + field.name + `":`)
			r.write(field.value, depth+1)
			separator = ","
		}
	}
	r.WriteByte('}')
}

func escapeJSON(s string) string {
	for _, pair := range [...][2]string{{`\`, `\\`}, {`"`, `\"`}, {"\n", `\n`}} {
		s = strings.ReplaceAll(s, pair[0], pair[1])
	}
	return s
}

// wasChanged reports whether the program put anything into an unknown value.
func (v *value) wasChanged(depth int) bool {
	fields := v.fields.all()
	return len(v.items) > 0 || depth > 0 && slices.ContainsFunc(fields[:min(len(fields), 16)], func(field *slot) bool {
		return !field.guessed || field.value.wasChanged(depth-1)
	})
}
