// Package flowtest checks the capabilities that a front end finds in code.
package flowtest

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/doorseal/doorseal/internal/scanner/flow"
	"github.com/doorseal/doorseal/internal/source"
)

// A Bench runs code in one language, in a project that holds Files.
type Bench struct {
	Language flow.Language
	Files    map[string]string
	World    func(*source.Tree) *flow.World
}

// Acts returns each capability of code as "name target", sorted. Fetching, reading
// and starting a file only lead to those, and are left out.
func (b Bench) Acts(code string) []string {
	files := fstest.MapFS{}
	for name, content := range b.Files {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	m := b.World(&source.Tree{Project: files}).NewMachine(".")
	m.Run(b.Language, flow.Known(code), nil, flow.Value{})
	var acts []string
	for _, c := range m.Capabilities() {
		if c.Name != flow.Fetches && c.Name != flow.ReadsCredential && c.Name != flow.RunsFile {
			acts = append(acts, c.Name+" "+c.Target)
		}
	}
	slices.Sort(acts)
	return slices.Compact(acts)
}

// Check takes pieces of code by the acts that each must have, with commas between.
func (b Bench) Check(t *testing.T, cases map[string][]string) {
	t.Helper()
	for want, pieces := range cases {
		for _, code := range pieces {
			if got := strings.Join(b.Acts(code), ", "); got != want {
				t.Errorf("%s\n got: %s\nwant: %s", code, got, want)
			}
		}
	}
}
