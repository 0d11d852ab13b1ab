// Package kiro reads the files of Kiro, and of Amazon Q before it.
package kiro

import (
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
)

const (
	dir = "{.kiro,~/.kiro}"
	q   = "{.amazonq,~/.aws/amazonq}"
)

// Adapter describes Kiro and Amazon Q.
var Adapter = adapter.Adapter{
	Tool: "kiro", Title: "Kiro, Amazon Q",
	Files: adapter.Files{
		dir + "/settings/mcp.json":                  adapter.JSON(adapter.ServerFile),
		q + "/mcp.json":                             adapter.JSON(adapter.ServerFile),
		dir + "/hooks/*.{json,kiro.hook}":           adapter.JSON(adapter.HookFile),
		dir + "/agents/*.json":                      adapter.JSON(agent.All),
		q + "/{default,agents/*,cli-agents/*}.json": adapter.JSON(agent.All),
	},
	Texts: adapter.Files{
		dir + "/steering/**/*.md":   adapter.Instructions,
		q + "/rules/**/*.md":        adapter.Instructions,
		dir + "/prompts/*.md":       adapter.OnDemand("command"),
		q + "/prompts/*.md":         adapter.OnDemand("command"),
		dir + "/agents/*.md":        adapter.OnDemand("subagent"),
		dir + "/skills/**/SKILL.md": adapter.Skill,
	},
	Agent: &tool.Agent{Home: ".kiro", Programs: []string{"kiro-cli", "q"}},
}

var agent = adapter.Keys{
	"hooks":                           adapter.Hooks,
	"mcpServers":                      adapter.Servers,
	"prompt":                          adapter.Text,
	"allowedTools":                    adapter.AllowedTools,
	"toolsSettings.*.allowedCommands": adapter.AllowedCommands,
	"toolsSettings.*.denied*":         adapter.Denies,
	"name description model":          adapter.Ignore,
}
