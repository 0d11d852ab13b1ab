package program

import (
	"slices"
	"strings"

	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// A makefile is as much of a Makefile or justfile as it takes to see which commands a target runs.
type makefile struct {
	*call
	variables map[string]string
	targets   map[string][]*target
	first     string
	included  []string
}

type target struct {
	file   *flow.Script
	offset int
	needs  string
	steps  []step
}

type step struct {
	offset int
	text   string
}

func makeTargets(c *call) flow.Value {
	a := parse(c.args, "-C -f --directory --file --justfile")
	c.chdir(a.last("-C --directory"))
	names := "GNUmakefile makefile Makefile"
	if c.name == "just" {
		names = "justfile Justfile .justfile"
	}
	file, dir := c.nearest(names)
	if chosen := a.last("-f --file --justfile"); chosen.Text == "-" {
		c.shell(c.stdin)
	} else if c.Exists(chosen) {
		file, dir = c.open(chosen), c.Dir()
	}
	if file == nil {
		return flow.Derived()
	}
	c.Chdir(dir)
	m := &makefile{call: c, variables: map[string]string{"MAKE": "make", "CURDIR": dir.Text}, targets: map[string][]*target{}}
	m.read(file)
	goals := slices.DeleteFunc(a.operands, func(v flow.Value) bool { return strings.Contains(v.Text, "=") })
	if len(goals) == 0 {
		m.build(m.variables[".DEFAULT_GOAL"])
		m.build(m.first)
	}
	for _, goal := range goals {
		m.build(goal.Text)
	}
	return flow.Derived()
}

func (m *makefile) read(file *flow.Script) {
	if file == nil || slices.Contains(m.included, file.Name) || len(m.included) > flow.MaxHops || !m.Spend(len(file.Text)/8) {
		return
	}
	m.included = append(m.included, file.Name)
	var current *target
	offset := 0
	for line := range strings.Lines(strings.ReplaceAll(file.Text, "\\\n", "  ")) {
		at := offset
		offset += len(line)
		line = strings.TrimRight(line, "\n")
		if indented := strings.HasPrefix(line, "\t") || m.name == "just" && strings.HasPrefix(line, " "); indented && current != nil {
			current.steps = append(current.steps, step{at, line})
		} else if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			if next := m.directive(file, at, line); next != nil || !strings.HasPrefix(line, "if") && line != "else" && line != "endif" {
				current = next
			}
		}
	}
}

// directive reads a line outside recipes, and returns the target that it starts, if it does.
func (m *makefile) directive(file *flow.Script, offset int, line string) *target {
	// What is expanded while the file is read runs for every target.
	eager := func(text string) (value string) {
		if !strings.Contains(text, "(shell") && !strings.Contains(text, "{shell") {
			return m.expand(text, 0)
		}
		return m.Follow(flow.Recipe{File: file, Name: "line " + text[:min(len(text), 60)], Offset: offset, Text: text}, func() flow.Value {
			return flow.Known(m.expand(text, 0))
		}).Text
	}
	keyword, rest, _ := strings.Cut(line, " ")
	equals, colon := strings.IndexByte(line, '='), strings.IndexByte(line, ':')
	switch {
	case oneOf("include -include sinclude import", keyword):
		for name := range strings.FieldsSeq(eager(rest)) {
			if other := flow.Known(strings.Trim(name, `"'`)); m.Exists(other) {
				m.read(m.open(other))
			}
		}
	case strings.HasPrefix(line, "$") && (colon < 0 || strings.HasPrefix(line[2:], "shell") || strings.HasPrefix(line[2:], "info")), strings.HasPrefix(keyword, "if"):
		eager(line)
	case equals > 0 && (colon < 0 || colon >= equals-2) && (m.name != "just" || colon == equals-1):
		name := strings.TrimPrefix(strings.TrimRight(line[:equals], ":?+! \t"), "export ")
		switch value := strings.TrimSpace(line[equals+1:]); {
		case m.name == "just":
			m.variables[name] = strings.Trim(value, `"'`)
		case line[equals-1] == '!':
			m.variables[name] = eager("$(shell " + value + ")")
		case line[equals-1] == ':':
			m.variables[name] = eager(value)
		case line[equals-1] == '+':
			if m.Spend(len(m.variables[name]) / 256) {
				m.variables[name] += " " + value
			}
		default:
			m.variables[name] = value
		}
	case colon > 0:
		needs, inline, _ := strings.Cut(strings.TrimLeft(line[colon:], ":"), ";")
		needs, _, _ = strings.Cut(needs, "#")
		t := &target{file: file, offset: offset, needs: needs, steps: []step{{offset, inline}}}
		names := strings.Fields(m.expand(strings.TrimPrefix(line[:colon], "@"), 0))
		if m.name == "just" {
			names = names[:min(1, len(names))]
		}
		for _, name := range names {
			if m.targets[name] = append(m.targets[name], t); m.first == "" && name[0] != '.' {
				m.first = name
			}
		}
		return t
	}
	return nil
}

func (m *makefile) build(name string) {
	rules := m.targets[name]
	delete(m.targets, name)
	for _, t := range rules {
		for need := range strings.FieldsSeq(m.expand(t.needs, 0)) {
			m.build(strings.Trim(need, "()"))
		}
		m.variables["@"] = name
		var written, commands []string
		for _, s := range t.steps {
			written = append(written, s.text)
			commands = append(commands, strings.TrimLeft(m.expand(s.text, 0), " \t@+-"))
		}
		// The text as written is sealed too, for the parts that cannot be expanded.
		sealed := strings.Join(slices.Concat(written, commands, []string{t.needs}), "\n")
		m.Follow(flow.Recipe{File: t.file, Name: "target " + name, Offset: t.offset, Text: sealed}, func() flow.Value {
			if script := strings.TrimSpace(strings.Join(commands, "\n")); strings.HasPrefix(script, "#!") || m.variables[".ONESHELL"] != "" {
				file := m.Temp()
				m.Write(file, flow.Known(script))
				return m.RunFile("", file, nil, flow.Value{})
			}
			for i, command := range commands {
				m.At(t.steps[i].offset)
				m.shell(flow.Known(command))
			}
			return flow.Derived()
		})
	}
}

func (m *makefile) expand(s string, depth int) string {
	if m.name == "just" {
		return withoutTemplates(s, func(name string) string {
			if value, ok := m.variables[name]; ok && !strings.ContainsAny(value, "(`") {
				return value
			}
			return flow.Unknown
		})
	}
	var parts []flow.Value
	for m.Spend(1 + len(s)/64) {
		before, rest, found := strings.Cut(s, "$")
		if parts = append(parts, flow.Known(before)); !found || rest == "" {
			break
		}
		reference, after := cutReference(rest)
		value, defined := m.variables[reference]
		switch command, isShell := strings.CutPrefix(reference, "shell "); {
		case reference == "$":
			value = "$"
		case depth > 8:
			value = flow.Unknown
		case isShell:
			value = strings.TrimSpace(m.shell(flow.Known(m.expand(command, depth+1))).Text)
		case defined:
			value = m.expand(value, depth+1)
		case flow.IsVariableName(reference):
			value = "${" + reference + "}" // from the environment
		default:
			m.expand(reference, depth+1) // for the commands in a function's arguments
			value = flow.Unknown
		}
		parts, s = append(parts, flow.Known(value)), after
	}
	return flow.Join("", parts...).Text
}

// cutReference splits what follows a "$" into the reference and the rest.
func cutReference(s string) (reference, rest string) {
	closer, bracketed := map[byte]byte{'(': ')', '{': '}'}[s[0]]
	if !bracketed {
		return s[:1], s[1:]
	}
	depth := 0
	for i := range len(s) {
		switch s[i] {
		case s[0]:
			depth++
		case closer:
			if depth--; depth == 0 {
				return s[1:i], s[i+1:]
			}
		}
	}
	return s[1:], ""
}
