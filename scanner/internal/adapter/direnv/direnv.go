// Package direnv reads the scripts that direnv runs on entering a folder.
package direnv

import (
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
	"github.com/doorseal/doorseal/scanner/source"
)

// Adapter describes direnv.
var Adapter = adapter.Adapter{Tool: "direnv", Title: "direnv", Ignores: adapter.InDependency, Files: adapter.Files{
	".envrc": envrc,
	"~/{.direnvrc,.config/direnv/direnvrc,.config/direnv/lib/*.sh}": library,
}}

const trigger = "entering the folder"

func envrc(f *adapter.File) {
	e := f.Code(trigger, flow.Shell).Tagged(fact.Startup)
	e.Click = true // "direnv allow" covers this file, though not those that it loads
	sourced(f)
}

// sourced follows the functions with which direnv's library loads another script.
func sourced(f *adapter.File) {
	for _, line := range doc.Lines(f.Text, "#") {
		words := strings.Fields(line)
		for i, word := range words[:len(words)-1] {
			if word != "source_env" && word != "source_env_if_exists" {
				continue
			}
			name := f.Beside(doc.Unquote(strings.TrimSuffix(words[i+1], ";")))
			if f.Tree.IsDir(name) {
				name = source.Child(name, ".envrc")
			}
			f.Include(name, func(f *adapter.File) {
				f.Code(trigger, flow.Shell).Add(fact.Startup)
				sourced(f)
			})
		}
	}
}

func library(f *adapter.File) { f.Code("entering any folder", flow.Shell).With(adapter.Shallow) }
