package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// A run on a small cluster ends below floor, and so never collects garbage.
	floor = 128 << 20
	// budget leaves room for the binary in the 1.6 GB that 5,000 nodes may take.
	budget = 1450 << 20
)

// paceHeap lets a memory limit alone decide when to collect garbage, unless GOGC or GOMEMLIMIT is set.
func paceHeap() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(-1)
		followHeap(struct{}{})
	}
}

// followHeap runs again after each collection. Its limit stays well above the live heap, or the collector would never rest.
func followHeap(struct{}) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := int64(sample[0].Value.Uint64()) //nolint:gosec // a heap is smaller than 2^63 bytes
	debug.SetMemoryLimit(max(min(floor+3*live, budget), live*7/5))
	runtime.AddCleanup(new(*byte), followHeap, struct{}{})
}
