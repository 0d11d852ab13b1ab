package rules

import (
	"slices"
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/doorseal/doorseal/scanner/fact"
)

// input is the document that rules read, as docs/reference/policy.md describes it. It is
// built as OPA's own terms, so that the indexes share them with the list.
type input struct {
	facts  []*ast.Term
	having map[string][]*ast.Term
	acts   map[string][]*ast.Term
	places map[string]place
	// scripts holds the digest of each script, by path.
	scripts map[string]string
}

// A place is what a finding's "at" names: a fact, or one of its capabilities.
type place struct {
	fact *fact.Fact
	act  int // -1 for the fact itself
}

func newInput(facts []fact.Fact) *input {
	in := &input{having: map[string][]*ast.Term{}, acts: map[string][]*ast.Term{}, places: map[string]place{}, scripts: map[string]string{}}
	for i := range facts {
		in.add(&facts[i])
	}
	return in
}

func (in *input) add(f *fact.Fact) {
	capabilities := make([]*ast.Term, len(f.Capabilities))
	for i := range f.Capabilities {
		capabilities[i] = ast.ObjectTerm(capabilityFields(f, i)...)
	}
	term := ast.ObjectTerm(
		field("id", f.ID), field("kind", f.Kind), field("path", f.Path), field("tool", f.Tool), field("scope", f.Scope),
		field("dir", f.Dir), field("name", f.Name), field("value", f.Value), field("trigger", f.Trigger), field("start", f.Start),
		field("digest", f.Digest), item("line", ast.IntNumberTerm(f.Line)), item("click", ast.BooleanTerm(f.Click)),
		item("outside", ast.BooleanTerm(f.Outside)), item("traits", list(f.Traits)), item("attrs", object(f.Attrs)),
		item("capabilities", ast.ArrayTerm(capabilities...)),
	)
	in.facts = append(in.facts, term)
	in.places[f.ID] = place{f, -1}
	in.having[string(f.Kind)] = append(in.having[string(f.Kind)], term)
	for _, trait := range f.Traits {
		in.having[string(trait)] = append(in.having[string(trait)], term)
	}
	for i, c := range f.Capabilities {
		act := ast.ObjectTerm(append(capabilityFields(f, i), item("fact", term))...)
		in.places[actID(f, i)] = place{f, i}
		for _, key := range indexesOf(c) {
			in.acts[key] = append(in.acts[key], act)
		}
	}
	if f.Kind == fact.Script {
		in.scripts[f.Path] += f.Digest
	}
}

// meets reports whether one of the indexes has entries, or none is named.
func (in *input) meets(needs []string) bool {
	return len(needs) == 0 || slices.ContainsFunc(needs, func(key string) bool { return len(in.having[key])+len(in.acts[key]) > 0 })
}

// indexesOf returns the keys of input.acts under which a capability stands.
func indexesOf(c fact.Capability) []string {
	keys := []string{string(c.Name)}
	for _, trait := range c.Traits {
		keys = append(keys, string(c.Name)+":"+string(trait))
	}
	return keys
}

func actID(f *fact.Fact, i int) string { return strconv.Itoa(i) + "@/" + f.ID }

func capabilityFields(f *fact.Fact, i int) [][2]*ast.Term {
	c := &f.Capabilities[i]
	return [][2]*ast.Term{
		field("id", actID(f, i)), field("name", c.Name), field("target", c.Target), field("evidence", c.Evidence),
		item("traits", list(c.Traits)), item("attrs", object(c.Attrs)), item("chain", list(spelled(c.Chain))),
	}
}

func (in *input) term() *ast.Term {
	index := func(lists map[string][]*ast.Term) *ast.Term {
		items := make([][2]*ast.Term, 0, len(lists))
		for key, terms := range lists {
			items = append(items, item(key, ast.ArrayTerm(terms...)))
		}
		return ast.ObjectTerm(items...)
	}
	return ast.ObjectTerm(item("facts", ast.ArrayTerm(in.facts...)), item("having", index(in.having)), item("acts", index(in.acts)))
}

func item(key string, value *ast.Term) [2]*ast.Term { return ast.Item(ast.InternedTerm(key), value) }

func field[S ~string](key string, value S) [2]*ast.Term {
	return item(key, ast.StringTerm(string(value)))
}

func spelled(chain []fact.Location) (steps []string) {
	for _, step := range chain {
		steps = append(steps, step.String())
	}
	return steps
}

func list[S ~string](values []S) *ast.Term {
	terms := make([]*ast.Term, len(values))
	for i, value := range values {
		terms[i] = ast.StringTerm(string(value))
	}
	return ast.ArrayTerm(terms...)
}

func object(values fact.Attrs) *ast.Term {
	items := make([][2]*ast.Term, 0, len(values))
	for key, value := range values {
		items = append(items, field(string(key), value))
	}
	return ast.ObjectTerm(items...)
}
