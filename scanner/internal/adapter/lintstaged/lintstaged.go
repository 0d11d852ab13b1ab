// Package lintstaged reads the config of lint-staged.
package lintstaged

import (
	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/adapter/git"
)

// Adapter describes lint-staged.
var Adapter = adapter.Adapter{Tool: "lint-staged", Title: "lint-staged", Files: adapter.Files{
	".lintstagedrc.json":                                 adapter.JSON(Tasks),
	".lintstagedrc{,.yaml,.yml}":                         adapter.YAML(Tasks),
	"{.lintstagedrc,lint-staged.config}.{js,cjs,mjs,ts}": git.ScriptedConfig,
}}

// Tasks is the handler for a map from file patterns to commands.
func Tasks(f *adapter.File, tasks *doc.Node) {
	for _, pattern := range tasks.Members() {
		pattern.Walk(func(task *doc.Node) {
			if task.Is(doc.String) && pattern.Key != "$schema" {
				f.Command(task, "lint-staged task", task.Value).Cover(pattern.Key).Add(fact.GitHook)
			}
		})
	}
}
