package launchd

import (
	"testing"
	"testing/fstest"

	"howett.net/plist"

	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
	"github.com/doorseal/doorseal/scanner/source"
)

func TestBinaryList(t *testing.T) {
	data, err := plist.Marshal(map[string]any{"Label": "a", "Program": "/bin/echo", "ProgramArguments": []string{"name", "hello"}}, plist.BinaryFormat)
	if err != nil {
		t.Fatal(err)
	}
	entries := func(data []byte) []*adapter.Entry {
		tree := &source.Tree{Project: fstest.MapFS{"a.plist": {Data: data}}}
		return adapter.File{Tree: tree, Agents: flow.NewAgents(nil, nil, nil), Path: "a.plist"}.Read(read).Entries
	}
	if got := entries(data); len(got) != 1 || got[0].Value != "/bin/echo hello" {
		t.Errorf("got %+v", got)
	}
	if got := entries(data[:len(data)-9]); len(got) != 1 || got[0].Name != fact.Unparseable {
		t.Errorf("cut short: got %+v", got)
	}
}
