// Package progress shows how far slow work has come, on one line of a terminal.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"github.com/doorseal/doorseal/internal/text"
)

const (
	delay    = 400 * time.Millisecond // quicker work shows nothing
	interval = 100 * time.Millisecond
	barWidth = 24
)

// A Unit is what a Meter counts.
type Unit int

// The units.
const (
	Items Unit = iota
	Bytes
)

// A Meter counts work. Its methods are safe for concurrent use.
type Meter struct {
	label string
	unit  Unit
	total int64
	done  atomic.Int64
	stop  func()
}

// Start begins a meter, which the caller must Stop before it prints anything else. It draws only
// if w is a terminal. A total of zero or less is unknown.
func Start(w io.Writer, label string, unit Unit, total int64) *Meter {
	m := &Meter{label: text.Visible(label), unit: unit, total: total, stop: func() {}}
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" {
		m.show(w, func() int {
			if columns, _, err := term.GetSize(int(f.Fd())); err == nil && columns > 0 {
				return columns
			}
			return 80
		})
	}
	return m
}

// Add counts n more.
func (m *Meter) Add(n int64) { m.done.Add(n) }

// Write counts the bytes of p, for io.TeeReader and io.MultiWriter.
func (m *Meter) Write(p []byte) (int, error) {
	m.Add(int64(len(p)))
	return len(p), nil
}

// Stop wipes the line. It may be called again.
func (m *Meter) Stop() { m.stop() }

// show draws with carriage returns and blanks only, which every console obeys.
func (m *Meter) show(w io.Writer, columns func() int) {
	quit := make(chan struct{})
	var drawing sync.WaitGroup
	m.stop = sync.OnceFunc(func() { close(quit); drawing.Wait() })
	drawing.Go(func() {
		widest := 0
		for wait := delay; ; wait = interval {
			select {
			case <-quit:
				if widest > 0 {
					fmt.Fprintf(w, "\r%*s\r", widest, "")
				}
				return
			case <-time.After(wait):
				room := columns() - 1
				line := m.line(room)
				widest = min(max(widest, len([]rune(line))), room)
				fmt.Fprintf(w, "\r%-*s", widest, line)
			}
		}
	})
}

// line fits the room by giving up the bar, and then the start of the label.
func (m *Meter) line(room int) string {
	done := m.done.Load()
	bar, count := "", m.unit.format(done)
	if m.total > 0 {
		filled := int(min(max(done, 0), m.total) * barWidth / m.total)
		bar = "[" + strings.Repeat("=", filled) + strings.Repeat(" ", barWidth-filled) + "] "
		count += " of " + m.unit.format(m.total)
	}
	line := []rune(m.label + " " + bar + count)
	if len(line) > room {
		line = []rune(m.label + " " + count)
	}
	return string(line[max(len(line)-room, 0):])
}

func (u Unit) format(n int64) string {
	if u == Bytes {
		return fmt.Sprintf("%.1f MB", float64(n)/1e6)
	}
	return fmt.Sprint(n)
}
