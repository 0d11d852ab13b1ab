// Package flowtest checks the capabilities that a front end finds in code.
package flowtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/flow"
	"github.com/doorseal/doorseal/scanner/source"
)

// Tree returns a project that holds the files.
func Tree(files map[string]string) *source.Tree {
	project := fstest.MapFS{}
	for name, content := range files {
		project[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return source.FromFS(project)
}

// Describe spells capabilities in their order, as "name target [traits]" with semicolons between.
func Describe(acts []fact.Capability) string {
	var all []string
	for _, c := range acts {
		all = append(all, strings.TrimSuffix(fmt.Sprintf("%s %s %v", c.Name, c.Target, c.Traits), " []"))
	}
	return strings.Join(all, "; ")
}

// A Bench runs code in one language, in a project that holds Files.
type Bench struct {
	Language flow.Language
	Files    map[string]string
	World    func(*source.Tree) *flow.World
}

// Acts returns each capability of code as "name target", sorted. Fetching, reading
// and starting a file only lead to those, and are left out.
func (b Bench) Acts(code string) []string {
	m := b.World(Tree(b.Files)).NewMachine(".")
	m.Run(b.Language, flow.Known(code), nil, flow.Value{})
	var acts []string
	for _, c := range m.Capabilities() {
		if c.Name != fact.Fetches && c.Name != fact.ReadsCredential && c.Name != fact.RunsFile {
			act := string(c.Name) + " " + c.Target
			for _, doubt := range []fact.Trait{fact.Unused, fact.Guessed, fact.Planted} {
				if c.Has(doubt) {
					act += " (" + string(doubt) + ")"
				}
			}
			acts = append(acts, act)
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
