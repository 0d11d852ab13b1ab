package watch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/state"
	"github.com/doorseal/doorseal/scanner/fact"
)

const (
	storeVersion = 1
	// mostKept bounds how many seals, and triggers that are gone, are remembered of a project.
	mostKept = 64
)

// A store is the folder of what the watcher remembers from one run to the next.
type store string

func openStore() (store, error) {
	dir, err := state.Dir("watch")
	return store(dir), err
}

// A stored is the head of each file there.
type stored struct {
	Version int `json:"version"`
}

func (s store) path(name string) string { return filepath.Join(string(s), name+".json") }

func (s store) read(name string, into any) error {
	if err := state.Read(s.path(name), storeVersion, into); err != nil {
		return fmt.Errorf("cannot read %s: %w", s.path(name), err)
	}
	return nil
}

// write leaves a newer release's file alone. Reading it has told of that.
func (s store) write(name string, value any) error {
	if errors.Is(s.read(name, &stored{}), state.ErrNewer) {
		return nil
	}
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return safefile.WritePrivate(s.path(name), data)
}

// A memory is what tells the new from the known in one project.
type memory struct {
	stored
	Folder string    `json:"folder"`
	Since  time.Time `json:"since"`
	// Triggers are digests of what starts by itself, and Seals are ids. The oldest come first.
	Triggers []string `json:"triggers"`
	Seals    []string `json:"seals"`
	Sealed   bool     `json:"sealed"`

	name string
	// blank is set until the first scan, which says what is usual here.
	blank, changed bool
}

func memoryName(folder string, isHome bool) string {
	return filepath.Join("projects", fact.Digest(folder, strconv.FormatBool(isHome))[:32])
}

// recall returns a folder's memory. If that was damaged, every trigger counts as new.
func (w *watcher) recall(folder string, isHome bool) *memory {
	m := &memory{stored: stored{storeVersion}, Folder: folder, Since: time.Now(), name: memoryName(folder, isHome)}
	err := w.store.read(m.name, m)
	if m.blank, m.changed = errors.Is(err, fs.ErrNotExist), err != nil; err != nil && !m.blank {
		w.emit(Event{Kind: Error, Project: folder, Message: err.Error()})
	}
	return m
}

func (w *watcher) keep(m *memory) error {
	if !m.changed {
		return nil
	}
	err := w.store.write(m.name, m)
	m.changed = err != nil
	return err
}

// forget drops the memory of a project that is gone.
func (w *watcher) forget(folder string) {
	_ = os.Remove(w.store.path(memoryName(folder, false))) // one that stays does no harm
}

// triggerKey is the same while a fact starts the same command on the same trigger.
func triggerKey(f *fact.Fact) string {
	return strings.Clone(fact.Digest(f.Path, string(f.Kind), f.Name, f.Value)[:16])
}

func (m *memory) seen(f *fact.Fact) bool {
	return m.blank || slices.Contains(m.Triggers, triggerKey(f))
}

// note takes the facts as seen.
func (m *memory) note(facts []fact.Fact) {
	m.blank = false
	present := map[string]bool{}
	for i := range facts {
		if f := &facts[i]; f.IsTrigger() {
			key := triggerKey(f)
			if present[key] = true; !slices.Contains(m.Triggers, key) {
				m.Triggers, m.changed = append(m.Triggers, key), true
			}
		}
	}
	excess := len(m.Triggers) - len(present) - mostKept
	m.Triggers = slices.DeleteFunc(m.Triggers, func(key string) bool {
		drop := excess > 0 && !present[key]
		if drop {
			excess--
		}
		return drop
	})
}

// noteSeal takes a seal as the one in force, and reports whether it was unknown.
func (m *memory) noteSeal(id string) bool {
	unknown := !slices.Contains(m.Seals, id)
	if unknown {
		m.Seals = append(m.Seals[max(0, len(m.Seals)-mostKept):], id)
	}
	m.Sealed, m.changed = true, m.changed || unknown || !m.Sealed
	return unknown
}
