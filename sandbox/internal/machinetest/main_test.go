// Package machinetest tries the built doorseal on machines that the tests set up from the sandbox's own parts.
package machinetest

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// TestMain builds the real, static binary and puts it first on PATH.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "doorseal-bin-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	build := exec.Command("go", "build", "-o", dir, "github.com/doorseal/doorseal/cmd/doorseal")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		panic(fmt.Sprint("cannot build doorseal: ", err))
	}
	if err := os.Chmod(dir, 0o755); err != nil {
		panic(err)
	}
	if err := os.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH")); err != nil {
		panic(err)
	}
	m.Run()
}
