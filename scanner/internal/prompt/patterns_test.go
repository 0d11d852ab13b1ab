package prompt_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/doorseal/doorseal/scanner/internal/catalog"
	"github.com/doorseal/doorseal/scanner/internal/prompt"
	"github.com/doorseal/doorseal/scanner/source"
)

// TestPatterns holds every pattern in the package's source to at least one hit and one miss.
func TestPatterns(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/patterns.txtar")
	if err != nil {
		t.Fatal(err)
	}
	examples := map[string]string{}
	for _, f := range archive.Files {
		examples[f.Name] = string(f.Data)
	}
	names := declaredPatterns(t)
	if len(names) != len(examples) {
		t.Errorf("%d patterns, and examples for %d", len(names), len(examples))
	}
	m := catalog.NewWorld(&source.Tree{Project: fstest.MapFS{}}).NewMachine(".")
	for _, name := range names {
		wanted := prompt.Patterns[name]
		if wanted == nil || !strings.HasPrefix(examples[name], "+ ") || !strings.Contains(examples[name], "\n- ") {
			t.Errorf("%s needs a place in Patterns, a hit and a miss", name)
			continue
		}
		for line := range strings.Lines(examples[name]) {
			if got := prompt.Matches(m, wanted, line[2:]); got != (line[0] == '+') {
				t.Errorf("%s gives %v for %s", name, got, line[2:])
			}
		}
	}
}

func declaredPatterns(t *testing.T) (names []string) {
	files, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	declaration := regexp.MustCompile(`(\w+) += pattern\{`)
	for _, file := range files {
		src, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, found := range declaration.FindAllStringSubmatch(string(src), -1) {
			names = append(names, found[1])
		}
	}
	return names
}
