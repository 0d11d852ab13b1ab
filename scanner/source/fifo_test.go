//go:build unix

package source_test

import (
	"errors"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/doorseal/doorseal/scanner/source"
)

func TestFIFOIsNotOpened(t *testing.T) {
	tree := tree(t)
	if err := syscall.Mkfifo(filepath.Join(tree.Dir, "fifo"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := tree.Read("fifo"); !errors.Is(err, source.ErrNotRegular) {
		t.Errorf("got %v", err)
	}
}
