// Package powershell follows PowerShell code on a [flow.Machine].
//
// Every branch is taken and no exit is, so what is found is all that the code
// could do. Functions count only where they are called.
package powershell

import (
	"slices"
	"strings"

	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/flow"
	"github.com/doorseal/doorseal/scanner/internal/lang/batch"
)

const (
	// maxCalls bounds nested calls of functions and script blocks.
	maxCalls = 100
	// After thoroughSteps, a function or a loop is walked once for each kind of input.
	thoroughSteps = 300_000
	// idleRound is the most steps for which a loop that only computes is walked for each item.
	idleRound    = 500
	stepsPerNode = 5
)

// A session is one PowerShell process.
type session struct {
	m         *flow.Machine
	code      flow.Code
	scopes    []map[string]value
	functions map[string]*closure
	aliases   map[string]string
	running   []*node
	folders   []flow.Value
	// returned is what the running block's return statements gave.
	returned value
	// console is what was printed past the pipeline.
	console flow.Value
	// unsure counts the enclosing branches, and branched is whether there ever was one.
	unsure   int
	branched bool
	steps    int
	// summaries holds what is known of each function.
	summaries map[*node]*summary
	current   *flow.Summary[value]
}

// A summary is what the calls of a block have shown.
type summary struct {
	flow.Summary[value]
	history flow.History
	// result is the last call's.
	result value
}

// Run is the [flow.FrontEnd] for PowerShell.
func Run(m *flow.Machine, code flow.Code) flow.Value {
	// A config's Windows command goes to whichever shell the user has chosen.
	if code.Script == nil && batch.Resembles(code.Text) {
		m.Fork(func() { batch.Run(m, code) })
	}
	s := &session{m: m, scopes: []map[string]value{{}}, functions: map[string]*closure{}, aliases: map[string]string{}}
	s.summaries = map[*node]*summary{}
	defer m.Host(flow.PowerShell, s.source)()
	stdout := s.source(m, code)
	if stdout = flow.Join("", s.console, stdout); s.branched && !stdout.IsUnknown() {
		return flow.Join("", stdout, flow.Derived())
	}
	return stdout
}

// source runs code in the current scope.
func (s *session) source(m *flow.Machine, code flow.Code) flow.Value {
	script, err := flow.Parsed(m, code, parse)
	if err != nil {
		m.Skip(fact.PastLimit, err.Error())
	}
	if code.Script == nil && s.code.Script != nil {
		code.Stdin = code.Stdin.Mixing(s.code.Stdin)
	}
	c := &call{input: of(code.Stdin)}
	for _, arg := range code.Args {
		if name, ok := strings.CutPrefix(arg.Text, "-"); ok && name != "" && isLetter(rune(name[0])) {
			c.args = append(c.args, argument{name: arg.Text})
		} else {
			c.args = append(c.args, argument{value: of(arg)})
		}
	}
	return s.enter(&closure{script, code}, c).joined("\n")
}

// invoke runs a block in a scope of its own.
func (s *session) invoke(b *closure, c *call) value {
	if s.summaries[b.node] == nil {
		s.summaries[b.node] = &summary{}
	}
	f, caller := s.summaries[b.node], s.current
	s.current = &f.Summary
	defer func() {
		s.current = caller
		caller.Calls(s.m, &f.Summary)
	}()
	run := func() value {
		steps, effects := s.steps, s.m.Effects()
		s.scoped(func() { f.result = s.inline(b, c) })
		f.history.MakesText = f.history.MakesText || f.result.text.Text != "" && !f.result.text.IsUnknown()
		s.m.Learn(&f.history, (s.steps-steps)/stepsPerNode, effects)
		return f.result
	}
	var input flow.Input
	for _, v := range c.values() {
		input.Add(s.paid(v).flat())
	}
	switch follows := s.m.Follows(&f.history, input, s.steps <= thoroughSteps); {
	case f.history.Runs():
	case follows:
		return run()
	case f.result.isNull(), len(c.args) == 0 && c.input.isNull():
		return f.result
	default:
		return derived(append(c.values(), f.result)...)
	}
	if s.steps <= thoroughSteps || slices.Contains(s.running, b.node) {
		return run()
	}
	inputs := append(c.argv(), c.input.flat())
	for _, name := range f.Reads() {
		inputs = append(inputs, s.variable(name).flat())
	}
	return f.Once(s.m, inputs, run)
}

func (s *session) scoped(body func()) {
	s.scopes = append(s.scopes, map[string]value{})
	body()
	s.scopes = s.scopes[:len(s.scopes)-1]
}

// inline runs a block in the current scope.
func (s *session) inline(b *closure, c *call) (result value) {
	if b.code.Script == s.code.Script && b.code.Text == s.code.Text {
		return s.enter(b, c)
	}
	s.m.In(b.code, func() { result = s.enter(b, c) })
	return result
}

func (s *session) enter(b *closure, c *call) value {
	if slices.Contains(s.running, b.node) {
		return derived(c.values()...)
	}
	if len(s.running) >= maxCalls {
		s.m.Skip(fact.PastLimit, errTooDeep.Error())
		return derived()
	}
	code, returned := s.code, s.returned
	s.code, s.returned, s.running = b.code, value{}, append(s.running, b.node)
	defer func() { s.code, s.returned, s.running = code, returned, s.running[:len(s.running)-1] }()
	s.bind(b.kids[0].kids, c)
	output := s.eval(b.kids[1])
	return either(output, s.returned)
}

// bind gives a block's parameters their values.
func (s *session) bind(declared []*node, c *call) {
	if !s.m.Spend(len(declared) * len(c.args)) {
		return
	}
	var names []string
	for _, d := range declared {
		if name := strings.ToLower(d.text); d.kind == parameter {
			names = append(names, name+"!")
		} else {
			names = append(names, name)
		}
	}
	bound, rest := c.bind(names, len(names))
	scope := s.scopes[len(s.scopes)-1]
	for _, d := range declared {
		v, given := bound[strings.ToLower(d.text)]
		if !given && len(d.kids) > 0 {
			v = s.eval(d.kids[0])
		}
		if v.isNull() {
			v = derived(c.input)
		}
		scope[strings.ToLower(d.text)] = v
	}
	if len(rest) > 0 || len(scope) == len(declared) {
		scope["args"] = list(rest...)
	}
	if !c.input.isNull() {
		scope["input"], scope["_"] = c.input, c.input
	}
}

func (s *session) eval(n *node) value {
	if !s.m.Step() {
		return derived()
	}
	return s.paid(s.evalKind(n))
}

// paid counts the work of making or copying v.
func (s *session) paid(v value) value {
	cost := 4 + 8*len(v.items) + len(v.text.Text)/256
	if s.steps += cost; !s.m.Spend(cost) {
		return derived()
	}
	return v
}

func (s *session) evalAll(nodes []*node) []value {
	values := make([]value, len(nodes))
	for i, n := range nodes {
		values[i] = s.eval(n)
	}
	return values
}

func (s *session) evalKind(n *node) value {
	switch n.kind {
	case sequence:
		return s.sequence(n)
	case pipeline:
		return s.pipeline(n)
	case literal:
		return s.literal(n.text)
	case number:
		if whole, ok := parseNumber(n.text); ok {
			return integer(whole)
		}
		return known(n.text)
	case template:
		return s.template(n)
	case variable:
		return s.variable(n.text)
	case array:
		return value{shape: listed, items: list(s.evalAll(n.kids)...).each()}
	case table:
		t := newObject("hashtable")
		for pair := range slices.Chunk(s.evalAll(n.kids), 2) {
			t.object.set(pair[0].flat().Text, pair[1])
		}
		return t
	case block:
		return value{block: &closure{n, s.code}}
	case typeName:
		if len(n.kids) == 0 {
			return newObject(n.text)
		}
		return s.cast(n.text, s.eval(n.kids[0]))
	case path:
		return s.path(n.kids)
	case unary:
		return s.unary(n.text, s.eval(n.kids[0]))
	case binary:
		return s.binary(n)
	default:
		return s.statement(n)
	}
}

func (s *session) statement(n *node) (output value) {
	switch n.kind {
	case assignment:
		s.m.At(n.offset)
		s.assignment(n)
	case function:
		s.functions[n.text] = &closure{n.kids[0], s.code}
	case returns:
		s.returned = either(s.returned, s.eval(n.kids[0]))
	case branches:
		s.unsure, s.branched = s.unsure+1, true
		for _, branch := range n.kids {
			output = either(output, s.eval(branch))
		}
		s.unsure--
	case switchOn:
		s.define("_", s.eval(n.kids[0]))
		return s.eval(n.kids[1])
	case foreach:
		return s.loop(n.text, s.eval(n.kids[0]), func() value { return s.eval(n.kids[1]) })
	default:
	}
	return output
}

func (s *session) sequence(n *node) value {
	outputs := s.evalAll(n.kids)
	if len(outputs) != 1 {
		return list(outputs...)
	}
	// An assignment in brackets gives its value.
	if only := n.kids[0]; only.kind == assignment && only.kids[0].kind == variable && n.offset > 0 && s.code.Text[n.offset-1] == '(' {
		return s.eval(only.kids[0])
	}
	return outputs[0]
}

// loop runs body with a variable set to each item.
func (s *session) loop(name string, items value, body func() value) value {
	if items.isNull() {
		items = derived()
	}
	var summary flow.Summary[value]
	round, steps, effects := 0, s.steps, s.m.Effects()
	return items.mapped(func(item value) value {
		round++
		if s.steps-steps > max(round, 4)*idleRound && s.m.Effects() == effects {
			item = derived(item) // the loop is long, and only computes
		} else if s.steps <= thoroughSteps {
			s.define(name, item)
			return body()
		}
		if item.shape == numeric {
			item = derived(item)
		}
		var output value // a kind that was seen adds nothing
		summary.Once(s.m, []flow.Value{item.flat()}, func() value {
			s.define(name, item)
			output = body()
			return output
		})
		return output
	})
}

func (s *session) literal(text string) value {
	v := s.code.Literal(text)
	if s.code.Script == nil {
		v = batch.ExpandFolders(s.m, v)
	}
	return of(v)
}

func (s *session) template(n *node) value {
	parts := flatten(s.evalAll(n.kids))
	for i, part := range parts {
		// An empty folder name is one that was set on a path that is not followed.
		if part.Text == "" && (i > 0 && strings.TrimRight(parts[i-1].Text, `/\`) != parts[i-1].Text ||
			i+1 < len(parts) && n.kids[i+1].kind == literal && strings.IndexAny(parts[i+1].Text, `/\`) == 0) {
			parts[i] = flow.Derived()
		}
	}
	return of(flow.Join("", parts...))
}
