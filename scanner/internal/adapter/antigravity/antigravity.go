// Package antigravity reads the files of Google's Antigravity.
package antigravity

import (
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
)

const dir = "{.agents,.agent,~/.gemini/config,~/.gemini/antigravity,~/.gemini/antigravity-cli}"

// Adapter describes Antigravity.
var Adapter = adapter.Adapter{
	Tool: "antigravity", Title: "Antigravity",
	Files: adapter.Files{
		dir + "/hooks.json":      adapter.JSON(adapter.NearFile(adapter.HookFile)),
		dir + "/mcp_config.json": adapter.JSON(adapter.ServerFile),
		"{.antigravity,~/.gemini/antigravity-cli}/settings.json": adapter.JSON(settings.All),
	},
	Texts: adapter.Files{
		dir + "/rules/**/*.md":               adapter.Instructions,
		dir + "/{,global_}workflows/**/*.md": adapter.OnDemand("workflow"),
		dir + "/agents/**/*.md":              adapter.OnDemand("subagent"),
		"{.agent,~/.gemini/config,~/.gemini/antigravity}/skills/**/SKILL.md": adapter.Skill,
	},
	Agent: &tool.Agent{},
}

var settings = adapter.Keys{
	"hooks":                            adapter.HookFile,
	"mcpServers":                       adapter.Servers,
	"statusLine":                       adapter.Helper("status line"),
	"permissions.allow":                adapter.AllowedTools,
	"permissions.deny permissions.ask": adapter.Denies,
	"model colorScheme":                adapter.Ignore,
}
