// Package claude reads Claude Code's files.
package claude

import (
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/scanner/adapter"
	"github.com/doorseal/doorseal/internal/scanner/doc"
)

const dir = "{.claude,~/.claude,$CLAUDE_CONFIG_DIR}"

// Adapter describes Claude Code.
var Adapter = adapter.Adapter{Tool: "claude", Title: "Claude Code", Files: adapter.Files{
	dir + "/settings{,.local}.json":    adapter.JSON(settings.All),
	"CLAUDE{,.local}.md":               adapter.Instructions,
	dir + "/{CLAUDE.md,rules/**/*.md}": adapter.Instructions,
	dir + "/skills/**/SKILL.md":        adapter.Skill,
	dir + "/commands/**/*.md":          adapter.OnDemand("command"),
	dir + "/agents/**/*.md":            adapter.OnDemand("subagent"),
}}

var settings = adapter.Keys{
	"hooks":                         adapter.Hooks,
	"statusLine subagentStatusLine": adapter.Helper("status line"),
	"fileSuggestion":                adapter.Helper("file suggestions"),
	"apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh otelHeadersHelper proxyAuthHelper": adapter.Helper("credential helper"),
	"mcpServers": adapter.Servers,
	"env":        adapter.Env,

	"permissions.allow":                                adapter.Permission(toolGrant),
	"permissions.deny permissions.ask":                 adapter.Grants(fact.Restricts),
	"permissions.defaultMode":                          adapter.Grants(fact.ApprovalsOff, "bypassPermissions"),
	"enableAllProjectMcpServers enabledMcpjsonServers": adapter.Grants(fact.AutoEnable),
	"disableAllHooks":                                  adapter.Grants(fact.HooksOff),

	"model effortLevel theme tui fastMode": adapter.Ignore,
}

func toolGrant(n *doc.Node) []string {
	if n.Equals("*", "Bash", "Bash(*)", "Bash(*:*)", "PowerShell", "PowerShell(*)") {
		return []string{fact.AnyCommand}
	}
	return nil
}
