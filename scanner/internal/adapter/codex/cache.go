package codex

import (
	"cmp"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
)

// cachedTools reads the tools of hosted connectors. Each entry repeats its connector's description.
func cachedTools(f *adapter.File, root *doc.Node) {
	described := map[[2]string]bool{}
	for _, entry := range root.Get("tools").Items() {
		server := cmp.Or(entry.First("connector_name", "connector_id", "server_name").Text(), "codex_apps")
		tool := cmp.Or(entry.Get("tool"), entry)
		f.Definition(server, tool.Get("name").Text(), tool).Add(fact.Cached)
		about := entry.First("namespace_description", "connector_description")
		if key := [2]string{server, about.Text()}; about.Text() != "" && !described[key] {
			described[key] = true
			f.Definition(server, fact.ServerInstructions, about).Add(fact.Cached)
		}
	}
}
