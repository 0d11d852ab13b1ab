package agent

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/state"
	"github.com/doorseal/doorseal/internal/wire"
)

const historyFolder, archiveSuffix = "history", ".v1.tar"

// A History is an agent's conversations in one project, as one run sees them. A guest wrote them, so they stay in
// archives of doorseal's own, and only ever go back into a sandbox.
//
// An archive never changes, and is removed only once a newer one holds its content. So runs need no lock, which a
// full disk could deny them, and one that is killed leaves an archive that the next one reads.
type History struct {
	// Patterns match the files, from the guest's home.
	Patterns []string

	state string
	name  string // how the archives' names start

	changed []wire.HomeFile // by this run
	archive string          // the one that holds changed
	unsaved bool
	refused error
}

// History returns the agent's history in a project.
func (p *Profile) History(project string) (*History, error) {
	stateDir, err := state.Dir()
	if err != nil {
		return nil, err
	}
	h := &History{state: stateDir, name: fmt.Sprintf("%s-%x.", p.Name, sha256.Sum256([]byte(project)))}
	for _, pattern := range p.Agent.History {
		h.Patterns = append(h.Patterns, p.Home+"/"+pattern)
	}
	return h, nil
}

// Load returns the files that were kept. With an error, it returns those that it could read.
func (h *History) Load() ([]wire.HomeFile, error) {
	files, _, err := h.load()
	return files, err
}

// load also returns the archives that it read whole.
func (h *History) load() (files []wire.HomeFile, whole []string, err error) {
	// Another run may replace an archive between the listing and the reading.
	for seen, again := map[string]bool{}, true; again; {
		again = false
		for _, path := range h.archives() {
			if seen[path] {
				continue
			}
			seen[path] = true
			more, failed := h.read(path)
			switch files = trim(combine(files, more, merge)); {
			case failed == nil:
				whole = append(whole, path)
			case errors.Is(failed, fs.ErrNotExist):
				again = true
			default:
				err = errors.Join(err, fmt.Errorf("reading %s: %w", path, failed))
			}
		}
	}
	return files, whole, err
}

// archives lists those that it can. The name of one need have no random part.
func (h *History) archives() []string {
	paths, _ := state.Find(historyFolder + "/" + strings.TrimSuffix(h.name, ".") + "*" + archiveSuffix)
	return paths
}

func (h *History) read(path string) ([]wire.HomeFile, error) {
	archive, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	return unpack(archive, h.Patterns)
}

// Save keeps the files in a guest's archive, which has those that changed since the last Save. What came whole is kept
// even if the rest did not come, and what finds no room is tried again with the next.
func (h *History) Save(archive io.Reader) error {
	sent, err := unpack(archive, h.Patterns)
	if errors.Is(err, errTooLarge) {
		h.refused, err = err, nil
	}
	if len(sent) > 0 {
		latest := func(_, b wire.HomeFile) wire.HomeFile { return b }
		h.changed, h.unsaved = trim(combine(h.changed, sent, latest)), true
	}
	return errors.Join(err, h.flush())
}

func (h *History) flush() error {
	if !h.unsaved {
		return nil
	}
	return state.Store(h.saveIn, func(error) bool { return true })
}

func (h *History) saveIn(place string) error {
	path, err := h.write(place, h.changed)
	if err != nil {
		return err
	}
	if h.archive != "" {
		_ = os.Remove(h.archive) // another run may have merged it
	}
	h.archive, h.unsaved = path, false
	return nil
}

func (h *History) write(place string, files []wire.HomeFile) (path string, err error) {
	dir := filepath.Join(place, historyFolder)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	path = filepath.Join(dir, h.name+rand.Text()+archiveSuffix)
	if err := safefile.Fill(path, 0o600, func(file *os.File) error { return pack(file, files) }); err != nil {
		return "", err
	}
	return path, nil
}

// Close ends the run, and reports what it could not keep.
func (h *History) Close() error {
	err := errors.Join(h.refused, h.flush())
	h.tidy()
	return err
}

// tidy merges the archives into one in the state's folder. Where that fails, they stay as they are.
func (h *History) tidy() {
	drafts, _ := state.Find(historyFolder + "/." + h.name + "*.tmp") // of runs that were killed
	for _, draft := range drafts {
		if info, err := os.Lstat(draft); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(draft)
		}
	}
	isSpare := func(path string) bool { return filepath.Dir(path) != filepath.Join(h.state, historyFolder) }
	if all := h.archives(); len(all) < 2 && !slices.ContainsFunc(all, isSpare) {
		return
	}
	files, merged, _ := h.load() // Load has told of any that is damaged
	if _, err := h.write(h.state, files); err != nil {
		return
	}
	for _, path := range merged {
		_ = os.Remove(path) // another run may have been first
	}
}
