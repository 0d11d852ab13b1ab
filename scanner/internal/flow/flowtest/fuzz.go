package flowtest

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/flow"
	"github.com/doorseal/doorseal/scanner/source"
)

// Fuzz runs a script of any text after loader, a line that runs fetched code. No text
// may hide that act in silence, place an act outside the script, or give two results.
func (b Bench) Fuzz(f *testing.F, loader string, seeds ...string) {
	f.Helper()
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, code string) {
		testenv.LimitInput(t)
		code = loader + "\n" + code
		run := func() []fact.Capability {
			m := b.World(&source.Tree{Project: fstest.MapFS{"script": {Data: []byte(code)}}}).NewMachine(".")
			m.RunFile(b.Language, flow.Known("./script"), nil, flow.Value{})
			return m.Capabilities()
		}
		acts := run()
		if again := run(); !reflect.DeepEqual(acts, again) {
			t.Errorf("got %v, then %v", acts, again)
		}
		if !slices.ContainsFunc(acts, func(c fact.Capability) bool { return c.Name == fact.RunsFetched || c.Name == fact.Unread }) {
			t.Errorf("the first line passed: %v", acts)
		}
		for _, act := range acts {
			for _, place := range act.Chain {
				if line := place.Line; line < 1 || line > 1+strings.Count(code, "\n") {
					t.Errorf("%s is placed at %s", act.Name, place)
				}
			}
		}
	})
}
