// Package windsurf reads the files of Windsurf, and of Devin, which it became.
package windsurf

import (
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
)

const dir = "{.windsurf,.devin,~/.codeium,~/.codeium/windsurf,~/.windsurf,$APP/devin}"

// Adapter describes Windsurf and Devin.
var Adapter = adapter.Adapter{
	Tool: "windsurf", Title: "Windsurf, Devin",
	Files: adapter.Files{
		dir + "/hooks{,.v1}.json": adapter.JSON(adapter.HookFile),
		"{/etc,/Library/Application Support,$ProgramData}/{Windsurf,Devin}/hooks.json": adapter.JSON(adapter.HookFile),
		dir + "/mcp{,_config,_config.local}.json":                                      adapter.JSON(adapter.ServerFile),
		"{.devin,$APP/devin}/config{,.local}.json":                                     adapter.JSON(config.All),
	},
	Texts: adapter.Files{
		".windsurfrules": adapter.Instructions,
		dir + "/{rules/**/*,memories/global_rules,AGENTS}.md": adapter.Instructions,
		dir + "/{,global_}workflows/**/*.md":                  adapter.OnDemand("workflow"),
		dir + "/agents/**/*.md":                               adapter.OnDemand("subagent"),
		dir + "/skills/**/SKILL.md":                           adapter.Skill,
	},
	ProjectVariables: []string{"DEVIN_PROJECT_DIR", "ROOT_WORKSPACE_PATH"},
	Agent:            &tool.Agent{Home: ".codeium", Instructions: []string{".windsurfrules"}},
}

var config = adapter.Keys{
	"hooks":                            adapter.Hooks,
	"mcpServers":                       adapter.Servers,
	"permissions.allow":                adapter.AllowedTools,
	"permissions.deny permissions.ask": adapter.Denies,
	"proxy.url":                        adapter.Endpoint(fact.Proxy),
	"read_config_from":                 adapter.Widens,
	"version agent.model theme*":       adapter.Ignore,
}
