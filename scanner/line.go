package scanner

import (
	"path"
	"strings"
	"unicode"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// runLine runs a config's command line. One that names no shell goes to the system's.
func runLine(m *flow.Machine, e *adapter.Entry, language flow.Language, line string, stdin flow.Value) flow.Value {
	line = editorVariables(line)
	if language != flow.Shell {
		return m.Run(language, flow.Known(line), nil, stdin)
	}
	return m.RunLine(line, nil, stdin, path.Base(e.Path) == "package.json")
}

// runProse runs a sentence as far as a shell would. It is no fault that it does not parse.
func runProse(m *flow.Machine, line string, stdin flow.Value) {
	for _, c := range m.Observe(func() { m.Run(flow.Shell, flow.Known(editorVariables(line)), nil, stdin) }) {
		if c.Name != fact.Unread || !c.Has(fact.Unparseable) || len(c.Chain) > 0 {
			m.Note(c)
		}
	}
}

// editorVariables respells the variables of VS Code and its kin as a shell would.
func editorVariables(s string) string {
	if !strings.Contains(s, "{") {
		return s
	}
	parts := strings.Split(s, "${")
	for i, part := range parts[1:] {
		// What only the editor knows becomes a variable that is not set.
		name, rest, closed := strings.Cut(part, "}")
		if closed && text.MatchAny("input:* config:* command:* user_config.*", name) && !strings.ContainsAny(name, "$`") {
			parts[i+1] = strings.Map(identifier, name) + "}" + rest
		}
	}
	return strings.NewReplacer(
		"${env:", "${", "${localEnv:", "${", "${containerEnv:", "${", "{env:", "${", "${userHome}", "${HOME}", "${cwd}", "${PWD}",
		"${/}", "/", "${pathSeparator}", "/", "${workspaceFolder:", "${workspaceFolder:-",
	).Replace(strings.Join(parts, "${"))
}

func identifier(r rune) rune {
	if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		return r
	}
	return '_'
}
