package flow

import (
	"slices"
	"strings"
)

// A Summary lets a front end for a shell walk a function once for each kind of input. The zero value is ready for use.
type Summary[T any] struct {
	// reads names, in order, the variables that the function or what it calls has read.
	reads   []string
	results map[inputKind]T
}

// An inputKind tells calls apart. An act in doubt does not stand for one that is shown.
type inputKind struct {
	guess, unused, sure bool
	values              string
}

// Read notes that the function depends on a variable. Outside any function, s is nil.
func (s *Summary[T]) Read(name string) {
	if s == nil {
		return
	}
	if i, found := slices.BinarySearch(s.reads, name); !found {
		s.reads = slices.Insert(s.reads, i, name)
	}
}

// Reads returns the variables whose values are part of the function's input.
func (s *Summary[T]) Reads() []string { return s.reads }

// Calls notes that the function depends on all that another does.
func (s *Summary[T]) Calls(m *Machine, callee *Summary[T]) {
	m.Spend(len(callee.reads) / 4)
	for _, name := range callee.reads {
		s.Read(name)
	}
}

// Once returns walk's result for these inputs, which it remembers by their text and origins. After
// many kinds, one partly unknown text that names no file, address or command is as good as another.
func (s *Summary[T]) Once(m *Machine, inputs []Value, walk func() T) T {
	const many = 16
	inputs = append(slices.Clip(inputs), m.Dir())
	for i, v := range inputs {
		m.Spend(1 + len(v.Text)/128)
		if len(s.results) >= many && !v.IsKnown() && !strings.ContainsAny(v.Text, "/\\.;|&(`") {
			inputs[i].Text = Unknown
		}
	}
	kind := inputKind{m.guess, m.unused, m.Sure(), spell(inputs...)}
	if result, known := s.results[kind]; known {
		return result
	}
	result := walk()
	if s.results == nil {
		s.results = map[inputKind]T{}
	}
	s.results[kind] = result
	return result
}
