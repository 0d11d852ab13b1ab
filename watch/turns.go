package watch

import (
	"cmp"
	"context"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// slice is how long a new scan runs before it makes way. Later slices double, since a step that
	// cannot pause runs on beside the next scan.
	slice = 100 * time.Millisecond
	// tidyAfter is how long after the last scan its memory goes back to the system.
	tidyAfter = 3 * time.Second
)

// turns shares the processors between scans, so that those which have run least go first. Of those
// past their first slice one always runs, or a stream of new ones would starve them.
// One that is stuck where it cannot pause loses its place all the same.
type turns struct {
	cores int
	tidy  *time.Timer

	mutex sync.Mutex
	dealt sync.Cond
	all   []*turn
}

// A turn is one scan's place in the line.
type turn struct {
	turns *turns
	// going is set while it may run, and over once it should end.
	going, over atomic.Bool
	// used is how long it had run at since, when it last began to, and rank what it had used when its last slice ended.
	used, rank time.Duration
	since      time.Time
	timer      *time.Timer
	release    func() bool
}

func newTurns() *turns {
	ts := &turns{cores: runtime.GOMAXPROCS(0), tidy: time.AfterFunc(tidyAfter, debug.FreeOSMemory)}
	ts.dealt.L = &ts.mutex
	return ts
}

// take waits until a new scan may begin, or ctx ends.
func (ts *turns) take(ctx context.Context) *turn {
	t := &turn{turns: ts}
	ts.change(func() {
		t.timer = time.AfterFunc(slice, func() { ts.change(t.makeWay) })
		ts.all = append(ts.all, t)
	})
	t.release = context.AfterFunc(ctx, func() { ts.change(func() { t.over.Store(true) }) })
	t.pace()
	return t
}

// change alters the line, and lets the first in it run.
func (ts *turns) change(alter func()) {
	ts.mutex.Lock()
	defer ts.mutex.Unlock()
	alter()
	slices.SortStableFunc(ts.all, func(a, b *turn) int { return cmp.Compare(a.rank, b.rank) })
	firstLong := slices.IndexFunc(ts.all, func(t *turn) bool { return t.rank > 0 })
	for i, t := range ts.all {
		if i >= ts.cores && i != firstLong {
			t.pause()
		} else if !t.going.Swap(true) {
			t.since = time.Now()
			t.timer.Reset(max(slice, t.used))
		}
	}
	if ts.tidy.Stop(); len(ts.all) == 0 {
		ts.tidy.Reset(tidyAfter)
	}
	ts.dealt.Broadcast()
}

func (t *turn) pause() {
	if t.timer.Stop(); t.going.Swap(false) {
		t.used += time.Since(t.since)
	}
}

func (t *turn) makeWay() {
	t.pause()
	t.rank = t.used
}

// pace waits until the scan may run, and reports whether it should.
func (t *turn) pace() bool {
	if !t.going.Load() {
		t.turns.mutex.Lock()
		for !t.going.Load() && !t.over.Load() {
			t.turns.dealt.Wait()
		}
		t.turns.mutex.Unlock()
	}
	return !t.over.Load()
}

// end leaves the line, and returns how long the scan ran.
func (t *turn) end() (used time.Duration) {
	t.release()
	t.turns.change(func() {
		t.pause()
		t.over.Store(true)
		used, t.turns.all = t.used, slices.DeleteFunc(t.turns.all, func(other *turn) bool { return other == t })
	})
	return used
}
