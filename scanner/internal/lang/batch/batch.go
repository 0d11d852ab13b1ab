// Package batch follows cmd's batch files and command lines on a [flow.Machine].
//
// Jumps and exits are passed over and every line is walked, so what is found is
// all that the code could do.
package batch

import (
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

type session struct {
	m       *flow.Machine
	code    flow.Code
	args    []flow.Value
	loops   map[string]flow.Value
	marks   []flow.Value
	labels  []string // being called
	folders []flow.Value
	// branched is whether the output depends on a condition.
	branched bool
}

// Run is the [flow.FrontEnd] for cmd.
func Run(m *flow.Machine, code flow.Code) flow.Value {
	s := &session{m: m, code: code, args: code.Args, loops: map[string]flow.Value{}}
	if half, ok := batchHalf(code.Text); ok && code.Script != nil {
		m.Fork(func() { m.RunFile(flow.Shell, flow.Known(code.Script.Path), code.Args, code.Stdin) })
		s.code.Text, s.branched = half, true
	}
	stdout := s.walk(0, false)
	if s.branched {
		return flow.Join("", stdout, flow.Derived())
	}
	return stdout
}

// batchHalf knows a script for both cmd and sh, which hides the batch code in a
// here-document. It returns the part that cmd can reach.
func batchHalf(script string) (string, bool) {
	first, _, _ := strings.Cut(script, "\n")
	label, delimiter, found := strings.Cut(first, "<<")
	if !found || strings.TrimSpace(label) != ":" {
		return "", false
	}
	half, rest, _ := strings.Cut(script, "\n"+strings.Trim(delimiter, " \r'\""))
	last := strings.ToLower(half[strings.LastIndexByte(half, '\n')+1:])
	if !strings.HasPrefix(strings.TrimLeft(last, "@"), "exit") || strings.Contains(strings.ReplaceAll(rest, " ", ""), "\n:") {
		return script, true
	}
	return half, true
}

// Resembles reports whether a command line has syntax that only cmd understands.
func Resembles(line string) bool {
	lower := strings.ToLower(line)
	if parts := strings.Split(lower, "%"); len(parts) > 2 && slices.ContainsFunc(parts[1:len(parts)-1], func(part string) bool {
		name, _, _ := strings.Cut(part, ":")
		return isWord(name) && name[0] > '9'
	}) {
		return true
	}
	first, _, _ := strings.Cut(lower, " ")
	return strings.Contains(first, "^") || slices.ContainsFunc(strings.Split(lower, "&"), func(part string) bool {
		return text.MatchAny(`@echo?* call?* for?/* if?exist?* if?not?* start?/* start?""* cd?/d?* set?*=* copy?/*`, strings.ReplaceAll(strings.TrimSpace(part), " ", "?"))
	})
}

// walk runs the lines from an offset on. A subroutine ends at its first sure exit.
func (s *session) walk(offset int, subroutine bool) flow.Value {
	p := &parser{more: func() (string, int, bool) {
		start := offset
		line, rest, _ := strings.Cut(s.code.Text[start:], "\n")
		offset = len(s.code.Text) - len(rest)
		// Each command on a line looks at the rest of it.
		if offset == start || !s.m.Spend(1+len(line)/8+len(line)/128*(len(line)/128)) {
			return "", start, false
		}
		return s.expand(strings.ReplaceAll(line, "\r", ""), "%"), start, true
	}}
	var outputs []flow.Value
	for p.nextLine() {
		line := strings.Join(strings.Fields(strings.ToLower(p.rest)), "")
		if subroutine && text.MatchAny("exit/b* goto:eof", strings.TrimPrefix(line, "@")) {
			break
		}
		outputs = append(outputs, s.run(p.commands(false, false), s.code.Stdin))
	}
	if p.tooDeep {
		s.m.Skip(fact.PastLimit, "its batch code is nested too deep")
	}
	return flow.Join("", outputs...)
}

func (s *session) run(list []command, stdin flow.Value) flow.Value {
	var outputs []flow.Value
	input := stdin
	for _, c := range list {
		if !s.m.Spend(100) {
			break
		}
		s.m.At(c.offset)
		output := s.redirected(c, input)
		if s.m.Spend(len(output.Text) / 256); c.piped {
			input = output
		} else {
			input, outputs = stdin, append(outputs, output)
		}
	}
	return flow.Join("", outputs...)
}

func (s *session) redirected(c command, stdin flow.Value) (stdout flow.Value) {
	for _, r := range c.redirects {
		if r.operator == "<" {
			stdin = s.m.Read(s.unquoted(r.file))
		}
	}
	switch {
	case c.condition != nil:
		s.branched = true
		s.m.Test(s.unquoted(c.condition[0]), s.unquoted(c.condition[1]))
	case c.isLoop:
		stdout = s.loop(c, stdin)
	case c.body != nil:
		stdout = s.run(c.body, stdin)
	default:
		stdout = s.simple(s.late(c.text), stdin)
	}
	for _, r := range c.redirects {
		switch file := s.unquoted(r.file); {
		case r.operator[0] != '>':
			continue
		case strings.EqualFold(file.Text, "nul"):
		case r.operator == ">>":
			s.m.Append(file, stdout)
		default:
			s.m.Write(file, stdout)
		}
		stdout = flow.Value{}
	}
	return stdout
}

func (s *session) unquoted(word string) flow.Value {
	return s.value(strings.ReplaceAll(s.late(word), `"`, ""))
}

func (s *session) values(line string, escapes bool) []flow.Value {
	var values []flow.Value
	for _, word := range words(line, escapes) {
		values = append(values, s.value(word))
	}
	return values
}

// nested runs text that is parsed a second time, as by "call" and "for /f".
func (s *session) nested(label string, body func() flow.Value) flow.Value {
	if len(s.labels) >= maxNesting {
		s.m.Skip(fact.PastLimit, "its batch code is nested too deep")
		return flow.Derived()
	}
	s.labels = append(s.labels, label)
	defer func() { s.labels = s.labels[:len(s.labels)-1] }()
	return body()
}

func (s *session) runLine(line string) flow.Value {
	p := &parser{rest: line, more: func() (string, int, bool) { return "", 0, false }}
	return s.nested("", func() (stdout flow.Value) {
		s.m.In(flow.Code{}, func() { stdout = s.run(p.commands(false, false), flow.Value{}) })
		return stdout
	})
}

func (s *session) loop(c command, stdin flow.Value) flow.Value {
	header := words(c.text, false)
	if len(header) < 2 || len(header[len(header)-2]) < 2 {
		return s.run(c.body, stdin)
	}
	variable, options := header[len(header)-2], strings.ToLower(c.text)
	name := variable[len(variable)-1]
	items := s.items(options, strings.TrimSpace(s.late(c.set)))
	if len(items) == 0 {
		items = []flow.Value{flow.Derived()}
	}
	var outputs []flow.Value
	for _, item := range items {
		s.loops[string(name)] = item
		if strings.Contains(options, "tokens=") {
			s.loops[string(name+1)], s.loops[string(name+2)] = flow.Derived(item), flow.Derived(item)
		}
		outputs = append(outputs, s.run(c.body, stdin))
	}
	return flow.Join("", outputs...)
}

// items returns what a loop goes over.
func (s *session) items(options, set string) []flow.Value {
	switch {
	case strings.Contains(options, "/l"):
		return nil
	case !strings.Contains(options, "/f"):
		return s.values(strings.NewReplacer(",", " ", ";", " ").Replace(set), false)
	}
	var content flow.Value
	switch backquotes := strings.Contains(options, "usebackq"); {
	case len(set) > 1 && (set[0] == '`' || set[0] == '\'' && !backquotes):
		s.m.Fork(func() { content = s.runLine(set[1 : len(set)-1]) })
	case strings.HasPrefix(set, "'"), strings.HasPrefix(set, `"`) && !backquotes:
		content = s.value(strings.Trim(set, `"'`))
	default:
		content = s.m.Read(s.unquoted(set))
	}
	// Only whole lines are followed, and not the fields that "tokens" picks.
	if content.Text = strings.TrimSpace(content.Text); strings.Contains(options, "tokens=") && !strings.Contains(options, "tokens=*") {
		content = flow.Derived(content)
	}
	return []flow.Value{content}
}
