package held

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/doorseal/doorseal/internal/state"
	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/testenv/sandboxtest"
)

func TestTidyKeepsToTheBounds(t *testing.T) {
	testenv.Home(t)
	stateDir, err := state.Dir()
	sandboxtest.Must(t, err)
	var want []string
	put := func(name string, age time.Duration, size int64, stays bool) {
		path := filepath.Join(stateDir, name+".zip")
		sandboxtest.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		sandboxtest.Must(t, os.WriteFile(path, nil, 0o600))
		sandboxtest.Must(t, os.Truncate(path, size))
		sandboxtest.Must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
		if stays {
			want = append(want, path)
		}
	}
	put("held/waits", 2*lifetime, 2*mostBytes, true)
	put("undo/a-new", time.Hour, mostBytes/2, true)
	put("undo/a-large", 2*time.Hour, mostBytes, false)
	put("undo/a-small", 3*time.Hour, 1, true)
	put("undo/b-newest", 4*time.Hour, mostBytes, true)
	put("undo/c-old", lifetime+time.Hour, 1, false)
	for i := range mostIgnored + 1 {
		put(fmt.Sprint("held/a-", i), time.Duration(i)*time.Hour, 1, i < mostIgnored)
	}
	Expire()
	got, _ := filepath.Glob(filepath.Join(stateDir, "*", "*.zip"))
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
