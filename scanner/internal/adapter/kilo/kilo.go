// Package kilo reads the files of Kilo Code, a fork of OpenCode.
package kilo

import (
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/adapter/opencode"
)

const dir = "{.kilo,~/.kilo,~/.config/kilo,$KILO_CONFIG_DIR}"

// Adapter describes Kilo Code.
var Adapter = adapter.Adapter{
	Tool: "kilo", Title: "Kilo Code",
	Files: opencode.Folder(dir, adapter.Files{
		"{kilo.json,kilo.jsonc,$KILO_CONFIG}": opencode.Config,
		dir + "/{kilo,opencode}.json{,c}":     opencode.Config,
	}),
	Texts: opencode.Texts(dir),
	Agent: &tool.Agent{
		Home: ".kilo", Packages: []string{"npm @kilocode/cli"},
		Variables: tool.Variables{tool.HoldsConfig: "KILO_CONFIG_CONTENT"},
	},
}
