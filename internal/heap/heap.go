// Package heap lets a short process run without collecting garbage, which is a quarter of a small scan's work.
// Importing it has that effect, so that it covers the other packages' start-up too.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// The heap may grow to floor before it is collected, during a grace period after the start.
	floor, gracePeriod = 48 << 20, 10 * time.Second
	// After that, it may grow by headroom, or by half of what is live if that is more.
	headroom, least = 72 << 20, 50
	// Near the ceiling, garbage is collected sooner. Only live data takes the heap past it.
	ceiling = 900 << 20
	// Go's own floor is 4 MiB for each 100%.
	usual, most = 100, 100 * floor / (4 << 20)
)

var (
	mutex sync.Mutex
	old   bool
)

func init() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(ceiling)
	}
	if os.Getenv("GOGC") != "" {
		return
	}
	pace(most)
	time.AfterFunc(gracePeriod, func() {
		mutex.Lock()
		defer mutex.Unlock()
		old = true
		debug.SetGCPercent(usual)
	})
}

// pace sets how far the heap may grow, and sets it anew after the next collection.
func pace(percent int) {
	mutex.Lock()
	defer mutex.Unlock()
	if old {
		return
	}
	debug.SetGCPercent(percent)
	runtime.AddCleanup(new(*int), func(int) {
		scanned := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/globals:bytes"}}
		metrics.Read(scanned)
		pace(percentFor(scanned[0].Value.Uint64() + scanned[1].Value.Uint64()))
	}, 0)
}

func percentFor(live uint64) int { return min(max(int(100*headroom/max(live, 1)), least), most) }
