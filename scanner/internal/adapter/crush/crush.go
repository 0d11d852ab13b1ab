// Package crush reads Crush's files.
package crush

import (
	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

const dir = "{,.crush/,~/.config/crush/,$CRUSH_GLOBAL_CONFIG/}"

// Adapter describes Crush.
var Adapter = adapter.Adapter{
	Tool: "crush", Title: "Crush",
	Files: adapter.Files{
		dir + "{,.}crushrc":    adapter.Script("config script", flow.Shell, fact.Startup),
		dir + "{,.}crush.json": config(keys.All),
		// This one is mostly state, but is merged with the others.
		"{~/.local/share/crush,~/AppData/Local/crush,$XDG_DATA_HOME/crush,$CRUSH_GLOBAL_DATA}/crush.json": config(keys.Only),
	},
	Texts: adapter.Files{
		"{,~/.config/crush/}CRUSH{,.local}.md":        adapter.Instructions,
		"{.crush,~/.config/crush}/commands/**/*.md":   adapter.OnDemand("command"),
		"{.crush,~/.config/crush}/skills/**/SKILL.md": adapter.Skill,
	},
	Agent: &tool.Agent{Home: ".config/crush", Packages: []string{"npm @charmland/crush"}},
}

func config(handle adapter.Handler) adapter.Reader {
	return adapter.JSON(func(f *adapter.File, root *doc.Node) {
		adapter.ShellExpands(func(s string) string { return s }, handle)(f, root)
		adapter.Substitutions(f, root)
	})
}

var keys = adapter.Keys{
	"hooks":                     adapter.Hooks,
	"mcp":                       adapter.Servers,
	"lsp":                       adapter.LanguageServers,
	"env":                       adapter.Env,
	"options.context_paths":     adapter.TextFiles,
	"permissions.allowed_tools": adapter.AllowedTools,
	"providers.*.base_url":      adapter.Endpoint(fact.ModelAPI),

	"models recent_models options.tui providers.*.api_key providers.*.oauth": adapter.Ignore,
}
