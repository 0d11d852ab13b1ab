package alert

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/watch"
)

const (
	// incidentGather is how long a notification waits for the rest of its incident.
	incidentGather = 500 * time.Millisecond
	// An incident ends after incidentQuiet with no event, and at the latest after incidentLength.
	incidentQuiet  = 30 * time.Second
	incidentLength = 5 * time.Minute
)

// incidents groups events that come close together into one notification. A second is only
// shown when the first blocking finding, or the watcher's end, follows something lesser.
type incidents struct {
	notify        func(title, body string) error
	gather, quiet time.Duration

	mutex       sync.Mutex
	began, last time.Time
	// urgent is set once the incident has had a notification that cannot be outdone.
	urgent  bool
	pending []watch.Event
	timer   *time.Timer
	showing sync.WaitGroup
}

func (in *incidents) add(event watch.Event) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	begins := event.Time.Sub(in.last) > in.quiet || event.Time.Sub(in.began) > incidentLength
	if in.last = event.Time; begins {
		in.began, in.urgent = event.Time, false
	}
	urgent := severity(event).AtLeast(fact.High)
	if in.pending == nil && (begins || urgent && !in.urgent || event.Kind == watch.Stopped) {
		in.showing.Add(1)
		in.pending, in.timer = []watch.Event{}, time.AfterFunc(in.gather, in.show)
	}
	if in.urgent = in.urgent || urgent; in.pending != nil {
		in.pending = append(in.pending, event)
	}
}

func (in *incidents) show() {
	defer in.showing.Done()
	in.mutex.Lock()
	events := in.pending
	in.pending = nil
	in.mutex.Unlock()

	worst := slices.MaxFunc(events, func(a, b watch.Event) int { return severity(a).Rank() - severity(b).Rank() })
	title, body := "doorseal: "+string(worst.Kind), text.Clip(summary(worst), 300)
	if worst.Kind == watch.Finding {
		title = fmt.Sprintf("doorseal: %s finding", worst.Severity)
	}
	if len(events) > 1 {
		body += fmt.Sprintf(", and %d more", len(events)-1)
	}
	if slices.ContainsFunc(events, func(e watch.Event) bool { return e.Cleanup != nil }) {
		body += `. Revoke no token yet: "doorseal check" there gives the safe order.`
	}
	_ = in.notify(title, text.Visible(body)) // many machines have no desktop, and the log has it all
}

// close shows at once what is waiting.
func (in *incidents) close() {
	in.mutex.Lock()
	if in.timer != nil && in.timer.Stop() {
		go in.show()
	}
	in.mutex.Unlock()
	in.showing.Wait()
}
