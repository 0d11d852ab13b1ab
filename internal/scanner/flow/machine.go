// Package flow works out what a command would do, without running any of it.
//
// A [Machine] is a pretend operating system. Front ends (shell, JavaScript,
// Python…) and models of programs (curl, base64, npm…) walk parsed code and call
// it for every effect: read, write, request, run. Values carry their origins, so
// the machine sees when fetched text reaches an interpreter or a credential
// reaches the network, however that was spelled, and notes a capability. It
// judges nothing.
package flow

import (
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/scanner/queue"
	"github.com/doorseal/doorseal/internal/source"
)

// A World is what all the machines of one scan share.
type World struct {
	Tree *source.Tree
	// Languages holds a front end for each language that is understood.
	Languages map[Language]FrontEnd
	// Program models a program that is started by name, and returns its output.
	Program func(m *Machine, argv []Value, stdin Value) Value
	// Variable follows the code that setting a variable makes other programs load.
	Variable func(m *Machine, name string, value Value)
	// Enters, if set, picks the scripts whose code is walked. The shape of the others is still looked at.
	Enters func(*Script) bool
	// Changed and Started, if set, are told of every file that is written or removed, and of every program.
	Changed func(Change)
	Started func(argv []Value)

	scripts sync.Map // name → func() *Script
	texts   queue.Store
	parses  parses
}

// A Machine analyses one command. It is not safe for concurrent use.
type Machine struct {
	*World
	// Interactive is set for a shell's start-up file, whose functions and aliases wait for their owner to call them.
	Interactive bool
	// Hasty is set for a command that does not start by itself. Its imports are only followed a little way.
	Hasty bool

	effort
	*budget
	process *process
	frames  []frame
	depth   int
	temps   int
	loops   int
	written map[string]Value
	// tainted lists the written files whose content has an origin worth following.
	tainted []string
	outputs map[string]Value // of scripts already run, by name and arguments
	noted   map[string]bool
	found   []fact.Capability
	keep    []func(fact.Capability) bool
}

// A frame is a place in a script. The first has no script: it is the command itself.
type frame struct {
	script   *Script
	language Language // that the script was started in: one file can be run in two
	offset   int
	// inline counts the code given as text that is being run from this place.
	inline int
}

// NewMachine returns a machine whose working folder is dir, a name in the tree.
func (w *World) NewMachine(dir string) *Machine {
	return &Machine{
		World:   w,
		effort:  newEffort(),
		budget:  &budget{allowed: MaxSteps, trees: map[parseKey]any{}},
		process: &process{dir: Absolute(dir)},
		frames:  []frame{{}},
		written: map[string]Value{},
		outputs: map[string]Value{},
		noted:   map[string]bool{},
	}
}

// At tells the machine the byte offset that the front end has reached in its code.
func (m *Machine) At(offset int) {
	if top := &m.frames[len(m.frames)-1]; top.inline == 0 {
		top.offset = offset
	}
}

// Script returns the file whose code is running, or nil in the command itself.
func (m *Machine) Script() *Script { return m.frames[len(m.frames)-1].script }

// In runs body as a part of code, for a call to a function that was defined there.
func (m *Machine) In(code Code, body func()) {
	top := len(m.frames) - 1
	if code.Script == nil {
		m.frames[top].inline++
		defer func() { m.frames[top].inline-- }()
	} else if code.Script != m.frames[top].script || m.frames[top].inline > 0 {
		m.frames = append(m.frames, frame{script: code.Script})
		defer func() { m.frames = m.frames[:top+1] }()
	}
	body()
}

// Looping runs body as a loop that lasts while a condition holds.
func (m *Machine) Looping(body func()) {
	m.loops++
	defer func() { m.loops-- }()
	body()
}

// Skip notes that code was left unread. Cause is the name of a [fact.Problem].
func (m *Machine) Skip(cause, why string) {
	target := "the command"
	if script := m.Script(); script != nil {
		target = script.Name
	}
	m.Note(fact.Capability{Name: Unread, Target: target, Traits: []string{cause}, Attrs: Attrs("why", why)})
}

// Note records a capability at the current place, unless an equal one stands.
func (m *Machine) Note(c fact.Capability) {
	if !IsPastLimit(c) && slices.ContainsFunc(m.keep, func(keep func(fact.Capability) bool) bool { return !keep(c) }) {
		return
	}
	c.Target = Display(c.Target)
	if c.Name != RunsFile && m.isFar() {
		c.Traits = append(slices.Clip(c.Traits), Far)
	}
	key := fmt.Sprint(c.Name, "\x00", c.Target, c.Traits, c.Attrs)
	if m.noted[key] {
		return
	}
	m.noted[key] = true
	defer m.charge(stepsPerAct + 2*len(m.found)) // some rules compare each act with every other
	for _, f := range m.frames[1:] {
		c.Chain = append(c.Chain, f.script.Name+":"+strconv.Itoa(f.script.Lines().At(f.offset)))
	}
	top := m.frames[len(m.frames)-1]
	if top.script != nil && c.Evidence == "" {
		c.Evidence = top.script.Lines().Excerpt(top.offset)
	}
	if slices.ContainsFunc(m.frames[1:], func(f frame) bool { return f.script.Outside }) {
		c.Traits = append(slices.Clip(c.Traits), Outside)
	}
	m.found = append(m.found, c)
}

// Act is [Machine.Note] for a capability with no attributes.
func (m *Machine) Act(name, target string, traits ...string) {
	m.Note(fact.Capability{Name: name, Target: target, Traits: traits})
}

// Observe runs body and returns what it does, even if that was noted before.
func (m *Machine) Observe(body func()) []fact.Capability {
	noted, outputs, found, spent := m.noted, m.outputs, m.found, m.effort
	m.noted, m.outputs, m.found, m.effort = map[string]bool{}, map[string]Value{}, nil, newEffort()
	defer func() { m.noted, m.outputs, m.found, m.effort = noted, outputs, found, spent }()
	body()
	return m.found
}

// Keeping runs body, and notes only the capabilities that keep accepts, and any limit that is passed.
func (m *Machine) Keeping(keep func(fact.Capability) bool, body func()) {
	m.keep = append(m.keep, keep)
	defer func() { m.keep = m.keep[:len(m.keep)-1] }()
	body()
}

// Attrs builds a capability's attributes from keys and values, leaving out empty values.
func Attrs(pairs ...string) map[string]string {
	attrs := make(map[string]string, len(pairs)/2)
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			attrs[pairs[i]] = Display(pairs[i+1])
		}
	}
	return attrs
}
