package scanner

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/testenv/sourcetest"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/catalog"
	"github.com/doorseal/doorseal/scanner/source"
)

// TestAdapterList keeps the catalog in step with the folders, so that adding a tool is adding a folder.
func TestAdapterList(t *testing.T) {
	const base = "github.com/doorseal/doorseal/scanner/internal/adapter"
	cases, err := filepath.Glob("internal/adapter/*/cases.txtar")
	if err != nil {
		t.Fatal(err)
	}
	var imports, list strings.Builder
	for _, file := range cases {
		name := filepath.Base(filepath.Dir(file))
		fmt.Fprintf(&imports, "\t%q\n", base+"/"+name)
		fmt.Fprintf(&list, "\t&%s.Adapter,\n", name)
	}
	testenv.Golden(t, "internal/catalog/adapters.go", fmt.Sprintf(`// Code generated from the folders in internal/adapter/ by "go generate". DO NOT EDIT.

package catalog

import (
	%q
%s)

// Adapters lists every tool that is read.
var Adapters = []*adapter.Adapter{
%s}
`, base, &imports, &list))
}

// TestAdapters scans each adapter's cases.txtar, whose comment lists the facts to expect.
func TestAdapters(t *testing.T) {
	for _, a := range catalog.Adapters {
		if a.Tool == "" || a.Title == "" {
			t.Errorf("the adapter for %v has no name", a.Files)
		}
	}
	cases, err := filepath.Glob("internal/adapter/*/cases.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range cases {
		t.Run(filepath.Base(filepath.Dir(file)), func(t *testing.T) {
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			archive.Comment = nil
			for _, f := range factsOf(t, sourcetest.Tree(t, archive.Files), Options{}) {
				line := fmt.Sprintf("%s:%d %s %s %q %q %s %s", f.Path, f.Line, f.Tool, f.Kind, f.Name, f.Value, f.Start, text.Join(f.Traits, ","))
				archive.Comment = append(archive.Comment, strings.TrimSpace(line)+"\n"...)
			}
			if len(archive.Comment) == 0 {
				t.Fatal("the case has no facts")
			}
			testenv.Golden(t, file, string(txtar.Format(archive)))
		})
	}
}

// factsOf scans a tree with none of this user's advisories, and with no word from git.
func factsOf(t testing.TB, tree *source.Tree, options Options) []fact.Fact {
	t.Helper()
	options.Internal.Bare, options.Internal.Advisories = true, &advisory.Index{}
	result, err := Scan(tree, options)
	if err != nil {
		t.Fatal(err)
	}
	return result.Facts
}
