package vscode

import (
	"cmp"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/sqlite"
)

// state leaves out the forks that keep their tools elsewhere, and gigabytes of chats here.
const state = "{$APP/{Code,Code - Insiders,Code - OSS,VSCodium}/User{,/profiles/*},~/.vscode-server/data/User}/{globalStorage,workspaceStorage/*}/state.vscdb"

// stateDatabase reads the tool definitions among the editor's state.
func stateDatabase(f *adapter.File) {
	if len(f.Data) == 0 {
		return
	}
	var wal []byte
	f.Include(f.Path+"-wal", func(log *adapter.File) { wal = log.Data })
	values, err := sqlite.Lookup(f.Data, wal, "ItemTable", "mcpToolCache")
	if err != nil {
		f.Within("", func(f *adapter.File) { f.Unparseable("SQLite", err) })
	}
	for _, value := range values {
		f.Within(string(value), adapter.JSON(toolCache))
	}
}

func toolCache(f *adapter.File, root *doc.Node) {
	for _, pair := range root.Get("serverTools").Items() {
		if pair := pair.Items(); len(pair) == 2 {
			f.Tools(cmp.Or(pair[1].Get("serverName").Text(), pair[0].Value), pair[1], fact.Cached)
		}
	}
}
