package sandbox_test

import (
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/testenv/sandboxtest"
	"github.com/doorseal/doorseal/sandbox"
)

// TestMain puts a doorseal on PATH, and moves the home. An example cannot skip by itself, so it is left out here.
func TestMain(m *testing.M) {
	flag.Parse()
	if _, err := exec.LookPath("bwrap"); testing.Short() || err != nil && !testenv.Strict() {
		if err := flag.Set("test.skip", "^Example"); err != nil {
			panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "doorseal-api-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	err = errors.Join(sandboxtest.BuildGuest(filepath.Join(dir, "doorseal")),
		os.Setenv("PATH", dir+":"+os.Getenv("PATH")), os.Setenv("HOME", dir), os.Setenv("XDG_CACHE_HOME", ""))
	if err != nil {
		panic(err)
	}
	m.Run()
}

func TestErrors(t *testing.T) {
	testenv.Tool(t, "bwrap")
	ctx, dir := t.Context(), t.TempDir()
	_, err := sandbox.Start(ctx, dir, sandbox.Options{Tier: "none"})
	sandboxtest.WantError(t, err, "unknown tier")
	box, err := sandbox.Start(ctx, dir, sandbox.Options{Tier: "container"})
	sandboxtest.Must(t, err)
	sandboxtest.WantError(t, box.CopyOut(ctx, "absent", io.Discard), "No such file")
	sandboxtest.WantError(t, box.CopyIn(ctx, "/etc/passwd", strings.NewReader("")), "Read-only")
	sandboxtest.WantError(t, box.CopyIn(ctx, "cut short", iotest.ErrReader(io.ErrUnexpectedEOF)), "unexpected EOF")
	sandboxtest.Must(t, box.Close())
	_, err = box.Exec(ctx, sandbox.Command{Args: []string{"true"}})
	sandboxtest.WantError(t, err, "")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("the host's folder holds %v", left)
	}
}
