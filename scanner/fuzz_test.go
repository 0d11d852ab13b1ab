package scanner

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/vfs"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/source"
)

// FuzzAdapters scans any content under the name of any file in an adapter's cases.txtar.
func FuzzAdapters(f *testing.F) {
	cases, err := filepath.Glob("internal/adapter/*/cases.txtar")
	if err != nil {
		f.Fatal(err)
	}
	var names []string
	for _, file := range cases {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			f.Fatal(err)
		}
		for _, seed := range archive.Files {
			if data := testenv.Expand(f, seed.Data); !strings.ContainsAny(seed.Name, "$>") && len(data) < 1<<14 {
				names = append(names, seed.Name)
				f.Add(seed.Name, data)
			}
		}
	}
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		if !slices.Contains(names, name) { // a changed name tries the content on another adapter
			name = names[int(fact.Digest(name)[0])*int(fact.Digest(name)[1])%len(names)]
		}
		root := t.TempDir()
		project, home, system := filepath.Join(root, "project"), filepath.Join(root, "~"), filepath.Join(root, "system")
		file := filepath.Join(project, name)
		if source.InHome(name) {
			file = filepath.Join(root, name)
		} else if !source.InProject(name) {
			file = filepath.Join(system, name)
		}
		if err := errors.Join(os.Mkdir(project, 0o755), os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, data, 0o755)); err != nil {
			t.Fatal(err)
		}
		scan := func() []fact.Fact {
			tree := &source.Tree{Project: vfs.Folder(project), Dir: project, Home: home, SystemRoot: system, WithHome: !source.InProject(name)}
			return factsOf(t, tree, Options{})
		}
		facts := scan()
		if again := scan(); !reflect.DeepEqual(facts, again) {
			t.Errorf("got %+v, then %+v", facts, again)
		}
		if all, err := json.Marshal(facts); err != nil || strings.Contains(string(all), adapter.Faulted) {
			t.Errorf("%s: got %s, %v", name, all, err)
		}
		seen := map[string]bool{}
		for _, found := range facts {
			if found.Line < 1 || found.Line > len(data)+1 || found.Offset < 0 || found.Digest == "" || seen[found.ID] {
				t.Errorf("%s: %+v is out of place, or has no identity of its own", name, found)
			}
			seen[found.ID] = true
		}
	})
}
