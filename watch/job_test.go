package watch

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/doorseal/doorseal/watch/internal/listen"
)

func TestARunThatDoesNotEndIsToldOfAndGivesWayToAChange(t *testing.T) {
	listener := listen.New()
	defer listener.Close()
	synctest.Test(t, func(t *testing.T) {
		events, outcomes := make(chan Event, 10), make(chan error, 10)
		w := &watcher{life: t.Context(), handle: func(e Event) { events <- e }, listener: listener, turns: newTurns(), jobs: map[*job]bool{}}
		defer w.turns.tidy.Stop()
		ctx, cancel := context.WithCancel(t.Context())
		j := w.newJob("/app", nil)
		j.start(ctx, func(ctx context.Context) error {
			for start := time.Now(); time.Since(start) < 3*overdue && j.turn.pace(); {
				time.Sleep(slice)
			}
			outcomes <- ctx.Err()
			return nil
		}, nil)
		if e := <-events; e.Kind != Error || e.Project != "/app" || !strings.Contains(e.Message, "has not ended") {
			t.Errorf("got %+v", e)
		}
		j.changed()
		if <-outcomes == nil {
			t.Error("a run that was out of date went on")
		}
		// However often it changes, a run that is only long ends at last.
		for tries := 0; tries == 0 || <-outcomes != nil; tries++ {
			time.Sleep(time.Second)
			if j.changed(); tries > 2 {
				t.Fatal("no run ends")
			}
		}
		cancel()
		if w.serving.Wait(); len(events) > 0 {
			t.Errorf("it was told again: %+v", <-events)
		}
	})
}

func TestAProjectThatGoesDuringItsFirstScanDoesNotHoldUpReady(t *testing.T) {
	listener := listen.New()
	defer listener.Close()
	var kinds []Kind
	w := &watcher{life: t.Context(), listener: listener, turns: newTurns(), jobs: map[*job]bool{}, early: []Event{}}
	w.handle = func(e Event) { kinds = append(kinds, e.Kind) }
	ctx, gone := context.WithCancel(t.Context())
	w.newJob("/app", nil).start(ctx, func(context.Context) error { gone(); return nil }, nil)
	if w.serving.Wait(); !slices.Equal(kinds, []Kind{Ready}) {
		t.Errorf("got %v", kinds)
	}
}
