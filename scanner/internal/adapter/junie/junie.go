// Package junie reads the files of JetBrains' Junie and AI Assistant.
package junie

import (
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
)

const dir = "{.junie,~/.junie}"

// Adapter describes Junie.
var Adapter = adapter.Adapter{
	Tool: "junie", Title: "Junie, JetBrains AI Assistant",
	Files: adapter.Files{
		"{.junie,~/.junie,.ai}/mcp/mcp.json": adapter.JSON(adapter.ServerFile),
		dir + "/config.json":                 adapter.JSON(config.All),
		dir + "/allowlist.json":              adapter.JSON(allowlist.Else(adapter.Widens)),
	},
	Texts: adapter.Files{
		dir + "/{AGENTS,guidelines,rules/*}.md": adapter.Instructions,
		".aiassistant/rules/**/*.md":            adapter.Instructions,
		dir + "/commands/**/*.md":               adapter.OnDemand("command"),
		dir + "/agents/**/*.md":                 adapter.OnDemand("subagent"),
		dir + "/skills/**/SKILL.md":             adapter.Skill,
	},
	Agent: &tool.Agent{Home: ".junie"},
}

var config = adapter.Keys{"hooks": adapter.Hooks, "brave": adapter.Grants(fact.ApprovalsOff), "model": adapter.Ignore}

var allowlist = adapter.Keys{"defaultBehavior": adapter.Grants(fact.ApprovalsOff, "allow")}
