// Package claudedesktop reads the files of the Claude desktop app.
package claudedesktop

import (
	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
)

const dir = "{$APP,~/AppData/Local/Packages/Claude_*/LocalCache/Roaming}/Claude"

// Adapter describes Claude Desktop.
var Adapter = adapter.Adapter{
	Tool: "claude-desktop", Title: "Claude Desktop",
	Files: adapter.Files{
		dir + "/claude_desktop_config.json":        adapter.JSON(config.All),
		"claude_desktop_config.json":               adapter.Guess(adapter.JSON(config.Only)),
		dir + "/Claude Extensions Settings/*.json": adapter.JSON(adapter.Keys{"isEnabled": adapter.Widens}.Only),
		dir + "/extensions-installations.json":     adapter.JSON(installed),
	},
	Agent: &tool.Agent{},
}

var config = adapter.Keys{"mcpServers": adapter.Servers, "preferences globalShortcut": adapter.Ignore}

// installed reads which bundles there are, without the times of their updates.
func installed(f *adapter.File, root *doc.Node) {
	for _, bundle := range root.Get("extensions").Members() {
		content := bundle.Get("version").Text() + " " + bundle.Get("hash").Text()
		f.Add(fact.Setting, bundle.Offset, "extension "+bundle.Key, bundle.Get("version").Text(), content)
	}
}
