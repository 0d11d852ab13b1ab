// Package husky reads Husky's hooks.
package husky

import (
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/scanner/adapter"
	"github.com/doorseal/doorseal/internal/scanner/adapter/git"
	"github.com/doorseal/doorseal/internal/scanner/adapter/simplegithooks"
	"github.com/doorseal/doorseal/internal/scanner/doc"
	"github.com/doorseal/doorseal/internal/scanner/flow"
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
	f.Code("every Husky hook", flow.Shell).With(adapter.Skim).Add(fact.GitHook)
}
