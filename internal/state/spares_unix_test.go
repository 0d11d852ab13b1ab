//go:build unix

package state

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestSparesArePrivate(t *testing.T) {
	for name, spoil := range map[string]func(dir string) error{
		"open to others": func(dir string) error { return os.Chmod(dir, 0o755) },
		"a link": func(dir string) error {
			if err := os.Rename(dir, dir+".real"); err != nil {
				return err
			}
			return os.Symlink(dir+".real", dir)
		},
	} {
		t.Run(name, func(t *testing.T) {
			cache, temp := t.TempDir(), t.TempDir()
			t.Setenv("XDG_CACHE_HOME", cache)
			t.Setenv("TMPDIR", temp)
			t.Setenv("XDG_STATE_HOME", t.TempDir())
			if used := SparesInUse(); len(used) > 0 {
				t.Fatalf("a reader made %q", used)
			}
			spares := Spares()
			t.Cleanup(func() { _ = os.Remove(spares[len(spares)-1]) })
			if len(spares) < 2 || spares[0] != filepath.Join(cache, "doorseal", "spare") || filepath.Dir(spares[1]) != temp {
				t.Fatalf("got %q", spares)
			}
			if err := spoil(spares[1]); err != nil {
				t.Fatal(err)
			}
			if got := Spares(); len(got) != len(spares)-1 || slices.Contains(got, spares[1]) {
				t.Errorf("got %q", got)
			}
		})
	}
}
