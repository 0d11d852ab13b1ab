// Package sandboxtest holds what the sandbox's tests share.
package sandboxtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/internal/hint"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(strings.Join(append([]string{err.Error()}, hint.Of(err)...), "\n"))
	}
}

// WantError fails the test unless err's text holds want.
func WantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

// Folder returns a new folder, by a path without links, that holds files. Content that starts with
// "-> " makes a link, and "$DIR" in it stands for the folder. Every file is executable.
func Folder(t testing.TB, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	for name, content := range files {
		path, content := filepath.Join(dir, name), strings.ReplaceAll(content, "$DIR", dir)
		Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			Must(t, os.Symlink(target, path))
		} else {
			Must(t, os.WriteFile(path, []byte(content), 0o755))
		}
	}
	return dir
}

// BuildGuest builds the guest's half of doorseal, which links much faster than the whole. Call it before
// HOME is changed, as the build cache is there.
func BuildGuest(path string) error {
	build := exec.Command("go", "build", "-o", path, "github.com/doorseal/doorseal/internal/testenv/sandboxtest/guest")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return build.Run()
}
