package watch

import (
	"context"
	"maps"
	"time"

	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/report"
	"github.com/doorseal/doorseal/internal/restore"
	"github.com/doorseal/doorseal/scanner/source"
)

// The pause before a restore that failed is tried again doubles from the first to the longest.
const firstRetry, longestRetry = time.Second, time.Minute

// undoing is what a project remembers of its restores.
type undoing struct {
	auto  restore.Auto
	retry time.Duration
	// obstacle is what was last said to be in the way.
	obstacle string
}

// undo takes the hostile findings of a scan out, and comes back to what it has to leave for now.
func (p *project) undo(ctx context.Context, tree *source.Tree, result *gate.Result) {
	u := &p.undoing
	u.auto.Options = p.w.gate
	outcome, err := u.auto.Undo(ctx, tree, result)
	p.tellOfSteps(tree, outcome.Done)

	event := Event{Kind: Held, Project: p.path}
	switch {
	case err != nil:
		event.Kind, event.Message = Error, "cannot restore: "+err.Error()
		u.retry = min(max(2*u.retry, firstRetry), longestRetry)
		p.runBy(time.Now().Add(u.retry))
	case len(outcome.Monitors) > 0:
		event.Cleanup = report.Cleanup(outcome.Monitors)
		event.Message = "nothing is restored, as " + outcome.Monitors[0].Path +
			" points to a token monitor: disable that before you revoke any token"
	case outcome.Contested != "":
		event.Message = "something keeps writing " + outcome.Contested + ", so it is not restored before " +
			outcome.Until.Format(time.TimeOnly) + `: end it, then run "doorseal restore"`
		p.runBy(outcome.Until)
	default:
		u.retry = 0
	}
	if event.Message != "" && event.Message != u.obstacle && ctx.Err() == nil {
		p.w.emit(event)
	}
	u.obstacle = event.Message
}

// tellOfSteps tells what was undone. A plan reads the tree anew, so it may act on a finding that is yet untold.
func (p *project) tellOfSteps(tree *source.Tree, steps []*restore.Step) {
	told, undone := map[string]bool{}, map[string]bool{}
	for _, s := range p.findings {
		told[s.told] = true
	}
	for _, step := range steps {
		for _, f := range step.Findings {
			if !told[f.Fingerprint] && !isAboutSeal(f) {
				p.tellOfFinding(tree, f, nil) // the last to write its file was the restore
			}
			told[f.Fingerprint], undone[f.Fingerprint] = true, true
		}
		p.w.emit(Event{Kind: Restored, Project: p.path, File: tree.HostPath(step.Path), Message: report.StepDone(step)})
	}
	// If it comes back, it is news again.
	maps.DeleteFunc(p.findings, func(_ [2]string, s *standing) bool { return undone[s.told] })
}
