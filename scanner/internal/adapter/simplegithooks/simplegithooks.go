// Package simplegithooks reads the config of simple-git-hooks.
package simplegithooks

import (
	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/adapter/git"
)

// Adapter describes simple-git-hooks.
var Adapter = adapter.Adapter{Tool: "simple-git-hooks", Title: "simple-git-hooks", Files: adapter.Files{
	"{,.}simple-git-hooks.json":         adapter.JSON(Hooks),
	"{,.}simple-git-hooks.{js,cjs,mjs}": git.ScriptedConfig,
}}

// Hooks is the handler for a map from git's events to commands.
func Hooks(f *adapter.File, hooks *doc.Node) {
	for _, hook := range hooks.Members() {
		if git.IsEvent(hook.Key) && hook.Is(doc.String) {
			f.Command(hook, git.Trigger(hook.Key), hook.Value).Add(fact.GitHook)
		}
	}
}
