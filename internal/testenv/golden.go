package testenv

import (
	"flag"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
)

// Update is set by "go test -update", which rewrites generated files instead of checking them.
var Update = flag.Bool("update", false, "rewrite generated files")

// Golden checks that a generated file holds want.
func Golden(t testing.TB, path, want string) {
	t.Helper()
	if *Update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	have, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if string(have) != want {
		t.Errorf("%s is out of date; if the change is right, run this test with -update:\n%s", path, diff.Diff("have", have, "want", []byte(want)))
	}
}
