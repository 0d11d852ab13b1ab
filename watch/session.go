package watch

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A Session is on the disk while a watcher runs, so that the next can tell of one that was killed.
type Session struct {
	stored
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
}

// own counts the runs in this process, which share one session.
var own struct {
	sync.Mutex
	runs int
}

// Running returns this user's watchers.
func Running() ([]Session, error) {
	s, err := openStore()
	if err != nil {
		return nil, err
	}
	own.Lock()
	defer own.Unlock()
	return slices.DeleteFunc(s.sessions(), Session.ended), nil
}

func (s store) sessions() (all []Session) {
	entries, _ := os.ReadDir(filepath.Join(string(s), "runs")) // before the first run there is none
	for _, entry := range entries {
		var session Session
		if s.read(filepath.Join("runs", strings.TrimSuffix(entry.Name(), ".json")), &session) == nil {
			all = append(all, session)
		}
	}
	return all
}

func (s Session) name() string { return filepath.Join("runs", strconv.Itoa(s.PID)) }

// ended must be called with own held.
func (s Session) ended() bool {
	if s.PID == os.Getpid() {
		return own.runs == 0 // an earlier process had this id
	}
	process, err := os.FindProcess(s.PID)
	if err != nil {
		return true
	}
	defer func() { _ = process.Release() }()
	return runtime.GOOS != "windows" && process.Signal(syscall.Signal(0)) != nil
}

// begin notes this run in the store, until end is called.
func (w *watcher) begin() (end func()) {
	own.Lock()
	defer own.Unlock()
	for _, last := range w.store.sessions() {
		if last.ended() && os.Remove(w.store.path(last.name())) == nil {
			w.emit(Event{Kind: Interrupted, Message: fmt.Sprintf(
				"the watcher that started at %s ended without a word: it was killed, or the machine went down", last.Started.Format(time.RFC3339))})
		}
	}
	session := Session{stored{storeVersion}, os.Getpid(), time.Now()}
	if err := w.store.write(session.name(), session); err != nil {
		w.emit(Event{Kind: Error, Message: err.Error()}) // a full disk is no reason not to watch
	}
	own.runs++
	return func() {
		own.Lock()
		defer own.Unlock()
		if own.runs--; own.runs == 0 {
			_ = os.Remove(w.store.path(session.name()))
		}
	}
}
