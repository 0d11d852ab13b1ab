package config

import (
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/source"
)

// FuzzRead holds that a config is a problem and asks for nothing, or states all that it asks for and stays in the project.
func FuzzRead(f *testing.F) {
	f.Add([]byte("version: 1\nfail-on: low\npolicy: [a]\nexclude: &b ['c/**', '{d,e}']\nsandbox:\n  allow: *b\n"))
	f.Add([]byte("policy: [../a]\n---\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		c := Read(&source.Tree{Project: fstest.MapFS{Name: {Data: data}}})
		asked := slices.Concat(c.Policy, c.Exclude)
		for _, name := range asked {
			if first, _, _ := strings.Cut(path.Clean(name), "/"); first == ".." || first == "" {
				t.Errorf("%q is outside the project", name)
			}
		}
		for _, grants := range c.Sandbox {
			asked = append(asked, grants...)
		}
		if invalid := len(c.Facts) > 0 && c.Facts[0].Kind == fact.Problem; invalid && len(asked) > 0 || len(c.Facts) < len(asked) {
			t.Errorf("it asks for %q, and states %+v", asked, c.Facts)
		}
		if unsealed := c.Approved(func(string) bool { return false }); len(unsealed.Exclude) > 0 {
			t.Errorf("with no seal, it excludes %q", unsealed.Exclude)
		}
	})
}
