package restore

import (
	"crypto/rand"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/doorseal/doorseal/internal/safefile"
)

// Names in the quarantine that are no items.
const (
	incoming = "incoming"
	mutex    = ".mutex"
	noteName = "staged"
)

// noteFormat gives the folder, and the name below it, of the file that is being staged.
const noteFormat = "doorseal-staged 1 %q %q\n"

// A turn is one process's right to replace a file.
type turn struct {
	// staged is the name, beside that file, for its new content and then for its old.
	staged   string
	notePath string
	end      func()
}

func takeTurn() (*turn, error) {
	dir, err := quarantineDir()
	if err != nil {
		return nil, err
	}
	t := &turn{staged: ".doorseal-" + rand.Text() + ".tmp", notePath: filepath.Join(dir, noteName)}
	if t.end, err = safefile.Lock(filepath.Join(dir, mutex)); err != nil {
		return nil, err
	}
	t.tidy()
	return t, nil
}

func (t *turn) note(p *place) error {
	return safefile.WritePrivate(t.notePath, fmt.Appendf(nil, noteFormat, p.folder, path.Join(path.Dir(p.name), t.staged)))
}

func (t *turn) dropNote() { _ = os.Remove(t.notePath) } // one that stays names no file

// tidy moves what a killed process had staged to quarantine, as it may be the only copy of a late write.
func (t *turn) tidy() {
	var folder, name string
	note, _ := os.ReadFile(t.notePath) // there is seldom one
	if _, err := fmt.Sscanf(string(note), noteFormat, &folder, &name); err != nil {
		return
	}
	if p, err := openPlace(folder, name, false); err == nil {
		defer p.close()
		if item, _ := hold(p, path.Base(name), []string{"interrupted"}); item != nil { // else it stays where it is
			_ = p.parent.Remove(path.Base(name))
		}
	}
	t.dropNote()
}

// Tidy clears up after a restore that was killed.
func Tidy() {
	if dir, err := quarantineDir(); err != nil {
		return
	} else if _, err := os.Lstat(filepath.Join(dir, noteName)); err != nil {
		return
	}
	if t, err := takeTurn(); err == nil {
		t.end()
	}
}
