package alert

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/report"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/watch"
)

// WriteJSON writes an event as one line.
func WriteJSON(w io.Writer, event watch.Event) error {
	if event.Kind == watch.Ready {
		event = watch.Event{Kind: watch.Ready} // scripts wait for this very line
	}
	_, err := w.Write(jsonLine(event))
	return err
}

// A Terminal writes events for people.
type Terminal struct {
	Style report.Style
	// warned is when the order of cleaning up was last given.
	warned time.Time
}

// Write writes an event, and a finding as "check" would.
func (t *Terminal) Write(w io.Writer, event watch.Event) error {
	var out strings.Builder
	out.WriteString(event.Time.Local().Format(time.DateTime) + " ")
	by := ""
	if p := event.Writer; p != nil {
		by = text.Visible(strings.TrimRight(fmt.Sprintf(", written by process %d: %s", p.PID, p.Command), ": "))
	}
	warn := event.Cleanup != nil && event.Time.Sub(t.warned) > incidentLength
	if warn {
		t.warned = event.Time
	}
	switch {
	case event.Kind == watch.Ready:
		out.WriteString("ready: watching for changes\n")
	case event.Kind == watch.Finding:
		fmt.Fprintf(&out, "in %s%s\n%s", text.Visible(event.Project), by, report.Finding(*event.Finding, warn, t.Style))
	case warn:
		out.WriteString(report.CleanupText(event.Cleanup) + "\n")
		fallthrough
	default:
		fmt.Fprintf(&out, "%s: %s%s\n", event.Kind, text.Visible(summary(event)), by)
	}
	_, err := io.WriteString(w, out.String())
	return err
}
