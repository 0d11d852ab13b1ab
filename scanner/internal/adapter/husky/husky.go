// Package husky reads Husky's hooks.
package husky

import (
	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/adapter/git"
	"github.com/doorseal/doorseal/scanner/internal/adapter/simplegithooks"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// Adapter describes Husky.
var Adapter = adapter.Adapter{Tool: "husky", Title: "Husky", Files: adapter.Files{
	".husky/*":                           git.Hook,
	".huskyrc.json":                      adapter.JSON(Hooks),
	".huskyrc{,.yaml,.yml}":              adapter.YAML(Hooks),
	"~/{.config/husky/init.sh,.huskyrc}": startup,
}}

// Hooks is the handler for the config of Husky 4.
func Hooks(f *adapter.File, config *doc.Node) { simplegithooks.Hooks(f, config.Get("hooks")) }

func startup(f *adapter.File) {
	f.Code("every Husky hook", flow.Shell).With(adapter.Shallow).Add(fact.GitHook)
}
