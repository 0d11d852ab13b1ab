package flow

import (
	"strconv"
	"strings"

	"github.com/doorseal/doorseal/internal/text"
)

// runFragments follows a data file of which some part, picked by a filter, is run
// as shell. Any line or quoted string may be that part, so each is tried.
func (m *Machine) runFragments(file Value) {
	for _, script := range m.reach(Other, file, nil, nil) {
		m.In(Code{Script: script}, func() {
			m.eachLine(script.Text, func(line string) []string {
				return append(quoted(line), strings.TrimLeft(line, "#/*;!<>- \t"))
			})
		})
	}
}

// Quotations is the [FrontEnd] for a language that has none of its own. It
// follows the shell commands that are quoted in a call which starts a process.
func Quotations(m *Machine, code Code) Value {
	m.eachLine(code.Text, func(line string) []string {
		if !text.MatchAny("*exec*(* *system*(* *popen*(* *command*(* *spawn*(* *.arg*(* *shell*", strings.ToLower(line)) {
			return nil
		}
		return quoted(line)
	})
	return Derived(code.Stdin)
}

func (m *Machine) eachLine(content string, commands func(line string) []string) {
	offset := 0
	for line := range strings.Lines(content) {
		m.At(offset)
		offset += len(line)
		for _, command := range commands(line) {
			if strings.Contains(command, " ") && m.Step() {
				m.Guessing(func() { m.Fork(func() { m.Run(Shell, Known(command), nil, Value{}) }) })
			}
		}
	}
}

// quoted returns the strings in double quotes on a line.
func quoted(line string) (all []string) {
	for {
		start := strings.IndexByte(line, '"')
		if start < 0 {
			return all
		}
		literal, err := strconv.QuotedPrefix(line[start:])
		if err != nil {
			return all
		}
		unquoted, _ := strconv.Unquote(literal) // it has just been checked
		all, line = append(all, unquoted), line[start+len(literal):]
	}
}
