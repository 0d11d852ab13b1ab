package watch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/doorseal/doorseal/internal/attest/trust"
	"github.com/doorseal/doorseal/internal/watch/alert"
	"github.com/doorseal/doorseal/internal/xdg"
)

// A session is on the disk while a watcher runs, so that the next can tell of one that was killed.
type session struct {
	stored
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
}

// begin opens the store, and notes this run there until end is called.
func (w *watcher) begin() (end func(), err error) {
	state, err := xdg.State()
	if err != nil {
		return nil, err
	}
	w.store = store(filepath.Join(state, "watch"))
	entries, _ := os.ReadDir(filepath.Join(string(w.store), "runs")) // the first run has none
	for _, entry := range entries {
		var last session
		name := filepath.Join("runs", strings.TrimSuffix(entry.Name(), ".json"))
		if w.store.read(name, &last) == nil && (last.PID == os.Getpid() || !isAlive(last.PID)) && os.Remove(w.store.path(name)) == nil {
			w.emit(alert.Event{Kind: alert.Interrupted, Message: fmt.Sprintf(
				"the watcher that started at %s ended without a word: it was killed, or the machine went down", last.Started.Format(time.RFC3339))})
		}
	}
	name := filepath.Join("runs", strconv.Itoa(os.Getpid()))
	if err := w.store.write(name, session{stored{storeVersion}, os.Getpid(), time.Now()}); err != nil {
		w.emit(alert.Event{Kind: alert.Error, Message: err.Error()}) // a full disk is no reason not to watch
	}
	return func() { _ = os.Remove(w.store.path(name)) }, nil
}

func isAlive(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return runtime.GOOS == "windows" || process.Signal(syscall.Signal(0)) == nil
}

// settings are the digests of doorseal's own keys, trust and config, by path.
type settings struct {
	stored
	Files map[string]string `json:"files"`
}

// addSettings watches the user's and the system's config, on which every verdict depends.
func (w *watcher) addSettings() {
	dirs := []string{trust.SystemDir()}
	if dir, err := xdg.Config(); err == nil {
		dirs = append(dirs, dir)
	}
	var known settings
	var j *job
	j = w.add(dirs[len(dirs)-1], func(context.Context) error {
		if !j.ran {
			if err := w.store.read("settings", &known); err != nil && !errors.Is(err, fs.ErrNotExist) {
				w.emit(alert.Event{Kind: alert.Error, Message: err.Error()})
			}
		}
		now := j.readSettings(dirs)
		if known.Files != nil && maps.Equal(now, known.Files) {
			return nil
		}
		if known.Files != nil {
			w.tellOfSettings(known.Files, now)
		}
		known = settings{stored{storeVersion}, now}
		return w.store.write("settings", known)
	})
}

func (j *job) readSettings(dirs []string) map[string]string {
	host, digests := j.host(), map[string]string{}
	for _, dir := range dirs {
		for _, name := range host.Glob(filepath.ToSlash(dir), "**", nil) {
			// Hidden files are mutexes, and saves that are under way.
			if file, err := host.Read(name); err == nil && !strings.HasPrefix(filepath.Base(name), ".") {
				digests[filepath.FromSlash(name)] = fmt.Sprintf("%x", sha256.Sum256(file.Data))
			}
		}
	}
	return digests
}

func (w *watcher) tellOfSettings(before, now map[string]string) {
	all := maps.Clone(before)
	maps.Copy(all, now)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		verb := "changed"
		switch {
		case before[name] == now[name]:
			continue
		case before[name] == "":
			verb = "added"
		case now[name] == "":
			verb = "removed"
		}
		w.emit(alert.Event{Kind: alert.Config, File: name, Writer: w.writers.Of(name), Message: "doorseal's own " + name + " was " + verb})
	}
	for _, j := range w.jobs {
		j.changed()
	}
}
