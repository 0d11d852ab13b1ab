package watch

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// work takes a turn, and needs it for that long.
func work(ctx context.Context, ts *turns, long time.Duration) {
	turn := ts.take(ctx)
	for ; long > 0 && turn.pace(); long -= time.Millisecond {
		time.Sleep(time.Millisecond)
	}
	turn.end()
}

func TestAScanGoesBeforeThoseThatHaveRunForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // on a pretend clock
		ts := newTurns()
		defer ts.tidy.Stop()
		ctx, cancel := context.WithCancel(t.Context())
		var slow sync.WaitGroup
		for range 5 * ts.cores {
			slow.Go(func() { work(ctx, ts, time.Hour) })
			slow.Go(func() { turn := ts.take(ctx); <-ctx.Done(); turn.end() }) // it never pauses
		}
		time.Sleep(time.Minute)
		for _, long := range []time.Duration{20 * time.Millisecond, time.Second} {
			start := time.Now()
			if work(ctx, ts, long); time.Since(start) > long+time.Millisecond {
				t.Errorf("a scan of %v took %v", long, time.Since(start))
			}
		}
		cancel()
		slow.Wait()
	})
}

func TestShortScansDoNotStarveALongOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ts := newTurns()
		defer ts.tidy.Stop()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		var busy sync.WaitGroup
		for range 2 * ts.cores {
			busy.Go(func() {
				for ctx.Err() == nil {
					work(ctx, ts, 20*time.Millisecond)
				}
			})
		}
		if work(ctx, ts, 3*slice); ctx.Err() != nil {
			t.Error("it never ended")
		}
		cancel()
		busy.Wait()
	})
}
