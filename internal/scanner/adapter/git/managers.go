package git

import (
	"strings"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/scanner/adapter"
	"github.com/doorseal/doorseal/internal/scanner/doc"
	"github.com/doorseal/doorseal/internal/scanner/flow"
)

// ScriptedConfig reads a hook manager's config that is a JavaScript module. The
// commands that it exports cannot be told from its other strings, so each gets a glance.
func ScriptedConfig(f *adapter.File) {
	trigger := Trigger("pre-commit")
	f.Code(trigger, flow.JavaScript).With(adapter.Skim).Add(fact.GitHook)
	for offset, line := range doc.Lines(f.Text, "/*") {
		for {
			start := strings.IndexAny(line, "\"'`")
			if start < 0 {
				break
			}
			var literal string
			literal, line, _ = strings.Cut(line[start+1:], line[start:start+1])
			if strings.Contains(literal, " ") && adapter.MayStartCode(literal) {
				f.Line(offset, trigger, literal).With(adapter.Glance).Add(fact.GitHook)
			}
		}
	}
}
