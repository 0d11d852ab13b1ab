package testenv

import (
	"flag"
	"runtime/debug"
	"testing"
	"time"
)

// LimitInput ends the fuzzing, with every stack, if one input takes too long. Go then keeps that input.
// An ordinary run of the seeds has no limit, so a busy machine fails no test.
func LimitInput(t *testing.T) {
	const limit = 8 * time.Second // after 10, Go ends the worker without saying where it was
	if worker := flag.Lookup("test.fuzzworker"); worker == nil || worker.Value.String() != "true" {
		return
	}
	timer := time.AfterFunc(limit, func() {
		debug.SetTraceback("all")
		panic("one input took more than " + limit.String())
	})
	t.Cleanup(func() { timer.Stop() })
}
