package held

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/state"
)

// The bounds on what undo keeps, and on ignored files. Work that waits for a decision has none.
const (
	lifetime  = 30 * 24 * time.Hour
	mostBytes = 5 << 30
	// Of one project.
	mostUndos, mostIgnored = 1000, 10
)

// Expire deletes what is past the bounds, and moves to the state folder what it had no room for earlier.
// What it cannot do now is left for the next time.
func Expire() {
	stateDir, err := state.Dir()
	if err != nil {
		return
	}
	for folder, most := range map[string]int{undoFolder: mostUndos, heldFolder: mostIgnored} {
		all, _ := list(folder)
		count, total := map[string]int{}, int64(0)
		for _, s := range all {
			if s.project != "" {
				count[s.project]++
				if n := count[s.project]; time.Since(s.ModTime()) > lifetime || n > most || n > 1 && total+s.Size() > mostBytes {
					_ = os.Remove(s.path)
					continue
				}
				total += s.Size()
			}
			if home := filepath.Join(stateDir, folder, s.Name()); home != s.path {
				_ = s.moveTo(home)
			}
		}
		drafts, _ := filepath.Glob(filepath.Join(stateDir, folder, ".*.tmp"))
		for _, draft := range drafts {
			if info, err := os.Stat(draft); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
				_ = os.Remove(draft) // a kill left it
			}
		}
	}
}

func (s stored) moveTo(name string) error {
	if newer, err := os.Stat(name); err == nil && !newer.ModTime().Before(s.ModTime()) {
		return os.Remove(s.path)
	}
	from, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	err = safefile.Fill(name, 0o600, func(to *os.File) error {
		_, err := io.Copy(to, from)
		return errors.Join(err, os.Chtimes(to.Name(), time.Time{}, s.ModTime()))
	})
	if err != nil {
		return err
	}
	// A run that is still going may have stored it again.
	if now, err := os.Stat(s.path); err != nil || !os.SameFile(now, s.FileInfo) {
		return err
	}
	return os.Remove(s.path)
}
