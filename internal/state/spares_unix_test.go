//go:build unix

package state

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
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
			if used, err := Places(); err != nil || len(used) > 1 {
				t.Fatalf("a reader made %q", used)
			}
			spares := sparesTried(t)
			t.Cleanup(func() { _ = os.Remove(spares[len(spares)-1]) })
			if len(spares) < 2 || spares[0] != filepath.Join(cache, "doorseal", "spare") || filepath.Dir(spares[1]) != temp {
				t.Fatalf("got %q", spares)
			}
			if err := spoil(spares[1]); err != nil {
				t.Fatal(err)
			}
			if got := sparesTried(t); len(got) != len(spares)-1 || slices.Contains(got, spares[1]) {
				t.Errorf("got %q", got)
			}
		})
	}
}

// sparesTried returns the spare folders that Store offers to a write which fails in all of them.
func sparesTried(t *testing.T) (tried []string) {
	t.Helper()
	err := Store(func(place string) error { tried = append(tried, place); return syscall.ENOSPC }, func(error) bool { return true })
	if dir, _ := Dir(); !errors.Is(err, ErrNoRoom) || !errors.Is(err, syscall.ENOSPC) || tried[0] != dir {
		t.Fatalf("tried %q: %v", tried, err)
	}
	return tried[1:]
}

func TestStoreStopsAtAnErrorThatIsNotTheDisks(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	tries := 0
	err := Store(func(string) error { tries++; return io.EOF }, func(error) bool { return false })
	if tries != 1 || !errors.Is(err, io.EOF) || errors.Is(err, ErrNoRoom) {
		t.Errorf("after %d tries: %v", tries, err)
	}
}
