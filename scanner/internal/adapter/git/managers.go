package git

import (
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// ScriptedConfig reads a hook manager's config that is a JavaScript module. The
// commands that it exports cannot be told from its other strings, so each gets a glance.
func ScriptedConfig(f *adapter.File) {
	trigger := Trigger("pre-commit")
	f.Code(trigger, flow.JavaScript).With(adapter.Shallow).Add(fact.GitHook)
	for offset, line := range doc.Lines(f.Text, "/*") {
		for {
			start := strings.IndexAny(line, "\"'`")
			if start < 0 {
				break
			}
			var literal string
			literal, line, _ = strings.Cut(line[start+1:], line[start:start+1])
			if strings.Contains(literal, " ") && adapter.MayStartCode(literal) {
				f.Line(offset, trigger, literal).With(adapter.Incidental).Add(fact.GitHook)
			}
		}
	}
}
