package restore

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/source"
)

const (
	// A file that needs undoing more than mostRounds times in a row, none later than calm after the last,
	// has a writer that fights back.
	mostRounds = 3
	calm       = time.Minute
	// attempts allows for a writer that has not finished when the plan is made.
	attempts = 3
	// The pause doubles each time that the fight starts again.
	firstPause, longestPause = time.Minute, time.Hour
)

// Auto undoes hostile findings with nobody there to ask. It is not safe for concurrent use.
type Auto struct {
	Options gate.Options
	fights  map[string]*fight
}

// An Outcome says what [Auto.Undo] did, or why it held back.
type Outcome struct {
	// Done are the steps that were applied.
	Done []*Step
	// Monitors are set where nothing was changed because of them.
	Monitors []fact.Finding
	// Contested is a file that is left alone for a pause, and Until is the pause's end.
	Contested string
	Until     time.Time
}

type fight struct {
	rounds      int
	last, until time.Time
	pause       time.Duration
}

// allows counts a round, and reports whether it may be fought.
func (f *fight) allows(now time.Time) bool {
	if now.Sub(f.last) > 2*longestPause {
		f.pause = 0
	}
	if now.Sub(f.last) > calm {
		f.rounds = 0
	}
	if f.rounds, f.last = f.rounds+1, now; f.rounds > mostRounds {
		f.rounds, f.pause = 0, min(max(2*f.pause, firstPause), longestPause)
		f.until = now.Add(f.pause)
	}
	return !now.Before(f.until)
}

// Undo takes what is hostile out of a tree, given the gate's result for it.
func (a *Auto) Undo(ctx context.Context, tree *source.Tree, result *gate.Result) (out Outcome, err error) {
	if !slices.ContainsFunc(troubles(result), trouble.hostile) {
		return out, nil
	}
	for range attempts {
		var plan *Plan
		if plan, err = newPlan(ctx, tree, a.Options, true); errors.Is(err, errChanged) {
			continue
		} else if err != nil {
			break
		}
		if out.Monitors = plan.Monitors; len(out.Monitors) > 0 {
			break
		}
		plan.Steps = slices.DeleteFunc(plan.Steps, func(s *Step) bool {
			f, now := a.fightOver(tree.HostPath(s.Path)), time.Now()
			paused := now.Before(f.until) || !f.allows(now)
			if paused {
				out.Contested, out.Until = s.Path, f.until
			}
			return paused
		})
		err = plan.Apply()
		for _, s := range plan.Steps {
			if !s.Done { // a failure is no round of a fight
				a.fightOver(tree.HostPath(s.Path)).rounds--
			}
		}
		if out.Done = append(out.Done, slices.DeleteFunc(plan.Steps, func(s *Step) bool { return !s.Done })...); !errors.Is(err, errChanged) {
			break
		}
	}
	return out, err
}

func (a *Auto) fightOver(path string) *fight {
	if a.fights[path] == nil {
		maps.DeleteFunc(a.fights, func(_ string, f *fight) bool { return time.Since(f.last) > 2*longestPause })
		if a.fights == nil {
			a.fights = map[string]*fight{}
		}
		a.fights[path] = &fight{}
	}
	return a.fights[path]
}
