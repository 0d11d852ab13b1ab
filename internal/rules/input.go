package rules

import (
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/doorseal/doorseal/internal/fact"
)

// input is the document that rules read, as docs/policy.md describes it. It is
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
		in.having[trait] = append(in.having[trait], term)
	}
	for i, c := range f.Capabilities {
		act := ast.ObjectTerm(append(capabilityFields(f, i), item("fact", term))...)
		in.places[actID(f, i)] = place{f, i}
		in.acts[c.Name] = append(in.acts[c.Name], act)
		for _, trait := range c.Traits {
			in.acts[c.Name+":"+trait] = append(in.acts[c.Name+":"+trait], act)
		}
	}
	if f.Kind == fact.Script {
		in.scripts[f.Path] += f.Digest
	}
}

func actID(f *fact.Fact, i int) string { return strconv.Itoa(i) + "@/" + f.ID }

func capabilityFields(f *fact.Fact, i int) [][2]*ast.Term {
	c := &f.Capabilities[i]
	return [][2]*ast.Term{
		field("id", actID(f, i)), field("name", c.Name), field("target", c.Target), field("evidence", c.Evidence),
		item("traits", list(c.Traits)), item("attrs", object(c.Attrs)), item("chain", list(c.Chain)),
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

func list(values []string) *ast.Term {
	terms := make([]*ast.Term, len(values))
	for i, value := range values {
		terms[i] = ast.StringTerm(value)
	}
	return ast.ArrayTerm(terms...)
}

func object(values map[string]string) *ast.Term {
	items := make([][2]*ast.Term, 0, len(values))
	for key, value := range values {
		items = append(items, field(key, value))
	}
	return ast.ObjectTerm(items...)
}
