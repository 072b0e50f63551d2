package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// The heap may grow by this much between collections, which trades memory for time.
	growthPercent = 200
	// The collector counts the ballast as live, so a run on a small cluster ends before the first collection.
	// Nothing touches the ballast, so it takes no real memory.
	ballastBytes = 48 << 20
	// budget leaves room for the binary in 1.6 GB.
	budget = 1500 << 20
)

// paceHeap sets up the garbage collector, unless GOGC or GOMEMLIMIT does.
func paceHeap() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(growthPercent)
		followHeap(make([]byte, ballastBytes))
	}
}

// followHeap runs again after each collection. Its limit stays well above the live heap, or the collector would never rest.
func followHeap(ballast []byte) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := int64(sample[0].Value.Uint64()) //nolint:gosec // a heap is smaller than 2^63 bytes
	debug.SetMemoryLimit(max(budget, live*7/5))
	runtime.AddCleanup(new(*byte), followHeap, ballast)
}
