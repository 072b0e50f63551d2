// Package heap paces Go's garbage collector for a short run that keeps most of what it allocates.
package heap

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// A run on a small cluster ends before the heap reaches floor, and so never collects.
	floor = 160 << 20
	// budget leaves room for the runtime and the binary in the 1.25 GB that 5,000 nodes may take.
	budget = 1000 << 20

	// Beyond the budget the heap still grows by leastPercent. A hard limit would have the collector run all the time.
	leastPercent, mostPercent = 25, 400
	// The runtime's first collection is at this size, times the percentage.
	firstHeap = 4 << 20
)

// Pace takes over the collector's setting, unless GOGC or GOMEMLIMIT is set.
var Pace = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(percent(0))
		go follow()
	}
})

// follow polls. A cleanup function can sleep through a collection, and a small heap's percentage would then apply to a large one.
func follow() {
	live, current := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, percent(0)
	for range time.Tick(50 * time.Millisecond) {
		metrics.Read(live)
		if next := percent(int64(live[0].Value.Uint64())); next != current { //nolint:gosec // a heap is smaller than 2^63 bytes
			current = next
			debug.SetGCPercent(next)
		}
	}
}

// percent is how much the heap may grow before the next collection.
func percent(live int64) int {
	live = max(live, firstHeap)
	growthTo := func(size int64) int { return int(100 * (size - live) / live) }
	return max(leastPercent, growthTo(floor), min(mostPercent, growthTo(budget)))
}
