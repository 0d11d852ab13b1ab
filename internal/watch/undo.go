package watch

import (
	"context"
	"time"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/report"
	"github.com/doorseal/doorseal/internal/restore"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/watch/alert"
)

// Undo has the watcher take hostile findings out by itself.
func (o *Options) Undo() {
	auto := &restore.Auto{Options: o.Gate}
	o.Act = func(ctx context.Context, tree *source.Tree, result *gate.Result, _ []fact.Finding) (events []alert.Event) {
		outcome, err := auto.Undo(ctx, tree, result)
		for _, step := range outcome.Done {
			events = append(events, alert.Event{Kind: alert.Restored, File: tree.HostPath(step.Path), Message: report.StepDone(step)})
		}
		switch {
		case err != nil:
			events = append(events, alert.Event{Kind: alert.Error, Message: "cannot restore: " + err.Error()})
		case len(outcome.Monitors) > 0:
			events = append(events, alert.Event{
				Kind: alert.Held, Cleanup: report.Cleanup(outcome.Monitors),
				Message: "nothing is restored, as " + outcome.Monitors[0].Path + " points to a token monitor: disable that before you revoke any token",
			})
		case outcome.Contested != "":
			events = append(events, alert.Event{
				Kind:    alert.Held,
				Message: "something keeps writing " + outcome.Contested + ", so it is not restored before " + outcome.Until.Format(time.TimeOnly) + `: end it, then run "doorseal restore"`,
			})
		}
		return events
	}
}
