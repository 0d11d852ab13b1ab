package restore

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/source"
)

const (
	// A folder that needs undoing more than patience times in a row, none later than calm after the last, has a writer that fights back.
	patience = 3
	calm     = time.Minute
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
	// Until is set where a pause begins.
	Until time.Time
}

type fight struct {
	rounds      int
	last, until time.Time
	pause       time.Duration
}

// allows counts a round, and reports whether it may be fought.
func (f *fight) allows(now time.Time) bool {
	if now.Sub(f.last) > longestPause+calm {
		f.pause = 0
	}
	if now.Sub(f.last) > calm {
		f.rounds = 0
	}
	if f.rounds, f.last = f.rounds+1, now; f.rounds > patience {
		f.rounds, f.pause = 0, min(max(2*f.pause, firstPause), longestPause)
		f.until = now.Add(f.pause)
	}
	return !now.Before(f.until)
}

// Undo takes what is hostile out of a tree, given the gate's result for it.
func (a *Auto) Undo(ctx context.Context, tree *source.Tree, result *gate.Result) (out Outcome, err error) {
	if a.fights == nil {
		a.fights = map[string]*fight{}
	}
	if a.fights[tree.Dir] == nil {
		a.fights[tree.Dir] = &fight{}
	}
	f := a.fights[tree.Dir]
	if !slices.ContainsFunc(troubles(result), trouble.hostile) || time.Now().Before(f.until) {
		return out, nil
	}
	if out.Monitors, err = a.monitors(ctx, tree, result); err != nil || len(out.Monitors) > 0 {
		return out, err
	}
	if !f.allows(time.Now()) {
		return Outcome{Until: f.until}, nil
	}
	for range patience { // the writer may not have finished
		var plan *Plan
		if plan, err = newPlan(ctx, tree, a.Options, true); err != nil {
			break
		}
		if out.Monitors = plan.Monitors; len(out.Monitors) > 0 {
			break
		}
		err = plan.Apply()
		if out.Done = append(out.Done, slices.DeleteFunc(plan.Steps, func(s *Step) bool { return !s.Done })...); !errors.Is(err, errChanged) {
			break
		}
	}
	return out, err
}

// monitors also looks in the home, where a project's payload would have put its service.
func (a *Auto) monitors(ctx context.Context, tree *source.Tree, result *gate.Result) ([]fact.Finding, error) {
	if found := Monitors(result); len(found) > 0 || tree.WithHome {
		return found, nil
	}
	home, err := source.OpenHome(os.Getenv)
	if err == nil {
		result, err = gate.Check(ctx, home, a.Options)
	}
	if err != nil {
		return nil, err
	}
	return Monitors(result), nil
}
