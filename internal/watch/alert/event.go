// Package alert delivers the watcher's events: to its output, a log, the desktop, and a fleet's receivers.
package alert

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/watch/writer"
)

// A Kind says what an event tells of. Later releases may add more.
type Kind string

// The kinds of event.
const (
	Ready       Kind = "ready"       // everything has been scanned, and is watched
	Finding     Kind = "finding"     // a finding is new
	Seal        Kind = "seal"        // a seal was made or ended
	Config      Kind = "config"      // doorseal's own keys, trust or config changed
	Restored    Kind = "restored"    // a hostile change was undone
	Held        Kind = "held"        // one was not, as that is unsafe or futile
	Degraded    Kind = "degraded"    // file events were lost or cannot be had, and scans make up for it
	Error       Kind = "error"       // something could not be checked, kept or delivered
	Stopped     Kind = "stopped"     // the watcher is ending
	Interrupted Kind = "interrupted" // an earlier watcher ended without saying so
	Heartbeat   Kind = "heartbeat"   // the watcher is alive; only receivers get it
)

// An Event is one line of the watcher's JSON output.
type Event struct {
	Kind Kind      `json:"event"`
	Time time.Time `json:"time,omitzero"`
	// Project and File are absolute paths.
	Project string `json:"project,omitempty"`
	File    string `json:"file,omitempty"`
	Message string `json:"message,omitempty"`
	*fact.Finding
	Writer *writer.Process `json:"writer,omitempty"`
	// Cleanup is the safe order of steps, where a token monitor may have been installed.
	Cleanup []string `json:"cleanup,omitempty"`
}

// severity ranks any event as a finding is ranked.
func (e Event) severity() fact.Severity {
	switch {
	case e.Finding != nil:
		return e.Severity
	case e.Kind == Ready, e.Kind == Heartbeat:
		return fact.Low
	}
	return fact.Medium
}

// summary says in a line what happened. It may hold hostile text.
func (e Event) summary() string {
	switch {
	case e.Finding != nil:
		return fmt.Sprintf("%s[%s]: %s (%s)", e.Severity, e.Rule, e.Message, e.File)
	case e.Message == "":
		return string(e.Kind)
	case e.Project != "":
		return e.Project + ": " + e.Message
	}
	return e.Message
}

// jsonLine returns a value as one line.
func jsonLine(value any) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // events hold only strings, numbers and times
	return line.Bytes()
}
