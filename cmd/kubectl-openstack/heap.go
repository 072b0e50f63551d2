package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// A short run trades memory for time: the heap may grow by this much between collections.
	shortRunPercent = 250
	shortRun        = time.Minute
	// The collector counts the ballast as live, so a run on a small cluster ends before the first collection.
	// Nothing touches the ballast, so it takes no real memory.
	ballastBytes = 32 << 20
	// budget leaves room for the binary in the 1.25 GB that 5,000 nodes may take.
	budget = 1100 << 20
)

// paceHeap sets up the garbage collector, unless GOGC or GOMEMLIMIT does.
func paceHeap() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	usual, ballast := debug.SetGCPercent(shortRunPercent), make([]byte, ballastBytes)
	time.AfterFunc(shortRun, func() {
		runtime.KeepAlive(ballast)
		debug.SetGCPercent(usual)
	})
	followHeap(struct{}{})
}

// followHeap runs again after each collection. Its limit stays above the live heap, or the collector would never rest.
func followHeap(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(budget, int64(live[0].Value.Uint64())*7/5)) //nolint:gosec // a heap is smaller than 2^63 bytes
	runtime.AddCleanup(new(*byte), followHeap, struct{}{})
}
