// Package roo reads the files of Roo Code, and of the releases of Kilo Code that were built on it.
package roo

import (
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

const dir = "{.roo,~/.roo,.kilocode,~/.kilocode}"

// Adapter describes Roo Code.
var Adapter = adapter.Adapter{
	Tool: "roo", Title: "Roo Code",
	Files: adapter.Files{
		dir + "/mcp.json": adapter.JSON(adapter.ServerFile),
		"$APP/*/User/globalStorage/{rooveterinaryinc.roo-cline,kilocode.kilo-code}/settings/mcp_settings.json": adapter.JSON(adapter.ServerFile),
		dir + "/tools/*.{js,ts}": adapter.Script("custom tool", flow.JavaScript),
	},
	Texts: adapter.Files{
		"{.roomodes,.roorules,.roorules-code,.roorules-architect,.roorules-ask,.roorules-debug,.kilocodemodes,.kilocoderules}": adapter.Instructions,
		dir + "/{rules*/**/*.md,rules*/**/*.txt,rules*/**/*.xml,system-prompt-*}":                                              adapter.Instructions,
		dir + "/{commands,workflows}/**/*.md": adapter.OnDemand("command"),
		dir + "/skills*/**/SKILL.md":          adapter.Skill,
	},
	Agent: &tool.Agent{Home: ".roo"},
}
