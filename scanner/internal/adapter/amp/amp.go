// Package amp reads Amp's files.
package amp

import (
	"slices"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

const dir = "{.amp,~/.config/amp}"

// Adapter describes Amp.
var Adapter = adapter.Adapter{
	Tool: "amp", Title: "Amp",
	Files: adapter.Files{
		dir + "/settings.json{,c}": adapter.JSON(settings.All),
		"$AMP_SETTINGS_FILE":       adapter.JSON(settings.All),
		"{/etc,/Library/Application Support,$ProgramData}/ampcode/managed-settings.json": adapter.JSON(settings.All),
		dir + "/plugins/*.{ts,js}":                     adapter.Script("plugin", flow.JavaScript, fact.Startup),
		"{$AMP_TOOLBOX,~/.config/amp/tools}/*":         adapter.Script("toolbox", "", fact.Startup),
		"{.agents,~/.config/agents}/skills/*/mcp.json": adapter.Bundled(".", adapter.JSON(adapter.NearFile(adapter.ServerFile))),
	},
	Texts: adapter.Files{
		"~/.config/{,amp/}AGENTS.md":       adapter.Instructions,
		"~/.config/amp/skills/**/SKILL.md": adapter.Skill,
	},
	Agent: &tool.Agent{
		Home:      ".config/amp",
		Programs:  []string{"amp"},
		Packages:  []string{"npm @sourcegraph/amp"},
		Variables: tool.Variables{tool.ModelAPI: "AMP_URL"},
	},
}

var settings = adapter.Keys{
	"amp.mcpServers":             adapter.Servers,
	"amp.permissions":            adapter.Each(permission),
	"amp.commands.allowlist":     adapter.AllowedCommands,
	"amp.dangerouslyAllowAll":    adapter.Grants(fact.ApprovalsOff),
	"amp.guardedFiles.allowlist": adapter.Widens,
	"amp.url":                    adapter.Endpoint(fact.ModelAPI),
	"amp.proxy":                  adapter.Endpoint(fact.Proxy),
}

func permission(f *adapter.File, n *doc.Node) {
	switch action := n.Get("action"); {
	case action.Equals("delegate"):
		f.Exec(n, "permission helper", n.Get("to").Texts())
	case !action.Equals("allow"):
		// The first rule that fits decides, so one that moves above this one undoes it.
		above := slices.Clone(n.Parent.Children[:slices.Index(n.Parent.Children, n)])
		above = slices.DeleteFunc(above, func(rule *doc.Node) bool { return !rule.Get("action").Equals("allow", "delegate") })
		for _, e := range f.Collect(func() { adapter.Denies(f, n) }) {
			e.Under(above...)
		}
	case n.Get("matches") == nil || n.Get("matches", "cmd").Equals("*"):
		adapter.Permission(func(*doc.Node) []fact.Trait { return adapter.ToolGrant(n.Get("tool").Text()) })(f, n)
	default:
		adapter.Widens(f, n)
	}
}
