package program

import (
	"slices"
	"strings"

	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// arguments are a command line, sorted as getopt would.
type arguments struct {
	options  []option
	operands []flow.Value
}

type option struct {
	name  string
	value flow.Value
}

// parse takes options from anywhere. Valued lists those that are followed by a value.
func parse(args []flow.Value, valued string) arguments { return parseOptions(args, valued, false) }

// parseLeading stops at the first operand, for a program that passes the rest on.
func parseLeading(args []flow.Value, valued string) arguments {
	return parseOptions(args, valued, true)
}

func parseOptions(args []flow.Value, valued string, leading bool) (a arguments) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		take := func(name string) {
			o := option{name: name}
			if oneOf(valued, name) && i+1 < len(args) {
				i++
				o.value = args[i]
			}
			a.options = append(a.options, o)
		}
		switch name, value, hasValue := strings.Cut(arg.Text, "="); {
		case arg.Text == "--":
			a.operands = append(a.operands, args[i+1:]...)
			return a
		case len(arg.Text) < 2 || arg.Text[0] != '-':
			if leading {
				a.operands = args[i:]
				return a
			}
			a.operands = append(a.operands, arg)
		case hasValue && arg.Text[1] == '-':
			a.options = append(a.options, option{name, arg.With(value)})
		case arg.Text[1] == '-' || oneOf(valued, arg.Text):
			take(arg.Text)
		default: // a cluster, such as -fsSLo
			for at := 1; at < min(len(arg.Text), 32); at++ {
				short := "-" + arg.Text[at:at+1]
				if oneOf(valued, short) && at+1 < len(arg.Text) {
					a.options = append(a.options, option{short, arg.With(arg.Text[at+1:])})
					break
				}
				take(short)
			}
		}
	}
	return a
}

// has reports whether any of a list of options was given.
func (a arguments) has(names string) bool {
	return slices.ContainsFunc(a.options, func(o option) bool { return oneOf(names, o.name) })
}

func (a arguments) all(names string) (values []flow.Value) {
	for _, o := range a.options {
		if oneOf(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

// last returns the value of the last of those options, or an empty one.
func (a arguments) last(names string) flow.Value {
	if values := a.all(names); len(values) > 0 {
		return values[len(values)-1]
	}
	return flow.Value{}
}

func (a arguments) operand(i int) flow.Value {
	if i < len(a.operands) {
		return a.operands[i]
	}
	return flow.Value{}
}

// after returns the operands from the i-th on.
func (a arguments) after(i int) []flow.Value { return a.operands[min(i, len(a.operands)):] }
