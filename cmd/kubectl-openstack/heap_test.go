package main

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

func TestTheMemoryLimitRisesWithTheLiveHeapAndFallsAgain(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	paceHeap()
	await := func(what string, holds func(limit int64) bool) {
		for range 1000 {
			if runtime.GC(); holds(debug.SetMemoryLimit(-1)) {
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
		t.Fatalf("the limit stays at %d MiB, and is not %s", debug.SetMemoryLimit(-1)>>20, what)
	}
	untouched := make([]byte, budget)
	await("well above the live heap", func(limit int64) bool { return limit > budget*5/4 })
	runtime.KeepAlive(untouched)
	await("the budget", func(limit int64) bool { return limit == budget })
}
