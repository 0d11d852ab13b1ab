// Package plugin reads plugins and their marketplaces, whose layout most agents share.
package plugin

import (
	"cmp"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
)

const (
	claude = "{~/.claude/plugins,$CLAUDE_CONFIG_DIR/plugins,$CLAUDE_CODE_PLUGIN_CACHE_DIR,$CLAUDE_CODE_PLUGIN_SEED_DIR}"
	// installed lists the folders that each hold one plugin.
	installed = "{" + claude + "/cache/*/*/*,$CLAUDE_CODE_PLUGIN_DIRS,~/.claude/skills/*,~/.codex/plugins/cache/*/*/*,$CODEX_HOME/plugins/cache/*/*/*," +
		"~/.copilot/installed-plugins/*/*,$COPILOT_HOME/installed-plugins/*/*,~/.cursor/plugins/local/*,~/.cursor/plugins/cache/*/*/*," +
		"~/.factory/plugins/cache/*/*/*,~/.agents/plugins/*}"
)

// Adapter describes plugins.
var Adapter = adapter.Adapter{Tool: "plugin", Title: "Plugins and marketplaces", Files: adapter.Files{
	"{.*-plugin,.plugin}/plugin.json":      manifest(".."),
	"{.*-plugin,.plugin}/marketplace.json": marketplace(".."),
	".github/plugin/plugin.json":           manifest("../.."),
	".agents/plugins/*/plugin.json":        manifest("."),
	"hooks/hooks.json":                     adapter.Guess(hooks),
	".*/plugins/*/hooks/hooks.json":        hooks,
	".*/plugins/*/.mcp.json":               servers,

	"{.github/plugin,.agents/plugins,~/.agents/plugins}/marketplace.json": marketplace("../.."),
	claude + "/known_marketplaces.json":                                   adapter.JSON(known),

	// An installed plugin needs no manifest.
	installed + "/.*-plugin/plugin.json": manifest(".."),
	installed + "/plugin.json":           manifest("."),
	installed + "/hooks/hooks.json":      hooks,
	installed + "/.mcp.json":             servers,
	installed + "/skills/*/SKILL.md":     adapter.Skill,
}}

var (
	hooks   = adapter.Bundled("..", adapter.JSON(adapter.NearFile(adapter.HookFile)))
	servers = adapter.Bundled(".", adapter.JSON(adapter.NearFile(adapter.ServerFile)))
)

func manifest(root string) adapter.Reader {
	return adapter.Bundled(root, adapter.JSON(adapter.Manifest))
}

func marketplace(root string) adapter.Reader {
	return adapter.Bundled(root, adapter.JSON(adapter.Marketplace))
}

// known reads the index of added marketplaces, without its timestamps.
func known(f *adapter.File, root *doc.Node) {
	for _, market := range root.Members() {
		f.PluginSource("marketplace "+market.Key, cmp.Or(market.Get("source"), market))
	}
}
