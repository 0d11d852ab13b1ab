package egress

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/state"
	"github.com/doorseal/doorseal/internal/text"
)

// maxLogSize bounds what a guest can make the host write in one run.
const maxLogSize = 128 << 20

// A Decision is one line of a log.
type Decision struct {
	Schema  int       `json:"schema"`
	Time    time.Time `json:"time"`
	Project string    `json:"project"`
	Allowed bool      `json:"allowed"`
	Host    string    `json:"host"`
	Port    int       `json:"port"`
	Method  string    `json:"method,omitempty"`
	// Path is known where the proxy reads the request. It has no query.
	Path string `json:"path,omitempty"`
	// Credential names the variable whose placeholder the request carried.
	Credential string `json:"credential,omitempty"`
	// Reason says in a fixed word why it was denied, and Message in a sentence.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// LogFolder holds a file of JSON lines, named *.jsonl, for each run that used the network.
func LogFolder() (string, error) { return state.Dir("egress") }

// A Log keeps one run's decisions. Its file is made for the first.
type Log struct {
	Project string

	mutex sync.Mutex
	file  *os.File
	size  int
}

// Record appends a decision.
func (l *Log) Record(d Decision) error {
	d.Schema, d.Time, d.Project = 1, time.Now().UTC(), l.Project
	d.Method, d.Path = text.Clip(d.Method, 20), redact.Text(text.Clip(d.Path, 200))
	line, err := json.Marshal(d)
	if err != nil {
		return err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.size += len(line); l.size > maxLogSize {
		return errors.New("this run's log is full")
	}
	if l.file == nil {
		dir, err := LogFolder()
		if err == nil {
			err = os.MkdirAll(dir, 0o700)
		}
		if err == nil {
			l.file, err = os.CreateTemp(dir, d.Time.Format("20060102T150405Z")+"-*.jsonl")
		}
		if err != nil {
			return err
		}
	}
	_, err = l.file.Write(append(line, '\n'))
	return err
}

// Close closes the log's file.
func (l *Log) Close() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}

// Count sums the logged decisions from a time on. Unread lines are damaged, or of a later version.
func Count(start time.Time) (allowed, denied, unread int, err error) {
	logs, err := state.Find("egress/*.jsonl")
	for _, log := range logs {
		skipped, failed := state.ReadLines(log, 1, func(d Decision) {
			switch {
			case d.Time.Before(start):
			case d.Allowed:
				allowed++
			default:
				denied++
			}
		})
		unread, err = unread+skipped, cmp.Or(err, failed)
	}
	return allowed, denied, unread, err
}
