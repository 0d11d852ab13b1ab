package scanner

import (
	"strings"
	"unicode"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// runLine runs a config's command line. One that names no shell goes to the
// system's, so a line that is written for Windows is read that way too.
func runLine(m *flow.Machine, language flow.Language, line string, stdin flow.Value) flow.Value {
	code := flow.Known(editorVariables(line))
	dialect, fromStart := windowsDialect(line)
	if language != flow.Shell || dialect == "" {
		return m.Run(language, code, nil, stdin)
	}
	for _, c := range m.Observe(func() { m.Fork(func() { m.Run(flow.Shell, code, nil, stdin) }) }) {
		if notShell := c.Name == fact.Unread && c.Has(fact.Unparseable) && len(c.Chain) == 0; !notShell || !fromStart {
			m.Note(c)
		}
	}
	return m.Run(dialect, code, nil, stdin)
}

// windowsDialect returns the Windows shell whose syntax a line has, if any, and whether it starts that way.
func windowsDialect(line string) (dialect flow.Language, fromStart bool) {
	statements := strings.FieldsFunc(strings.ToLower(line), func(r rune) bool { return strings.ContainsRune("|;({&\n", r) })
	for i, statement := range statements {
		words := strings.Join(strings.Fields(statement), "_") + "_"
		switch opens := i == 0 || i == 1 && text.MatchAny("if foreach try", strings.TrimSpace(statements[0])); {
		case text.MatchAny("if_exist_* if_not_* if_defined_* for_/* @echo_* start_/*", words):
			return flow.Batch, opens
		case text.MatchAny("iex_* irm_* iwr_* invoke-* test-path_* new-object_* new-item_* write-host_* start-process_* set-executionpolicy_* "+
			"get-content_* get-command_* $env:* [system.* [net.*", strings.TrimPrefix(words, "-not_")):
			return flow.PowerShell, opens
		}
	}
	return "", false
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
