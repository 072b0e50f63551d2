package watch_test

import (
	"flag"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

var cycles = flag.Int("cycles", 30, "how many cycles TestMemoryAndGoroutinesStayFlat runs")

func TestMemoryAndGoroutinesStayFlat(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(17, 17))
	r.options.Apply, r.options.PublishEvents, r.options.History = true, true, 3
	r.start().awaitLease()
	faults := []testcloud.Fault{testcloud.ServerError, testcloud.Forbidden, testcloud.LostReply, testcloud.ExpiredToken}
	requests := []string{"GET network", "GET compute", "GET alpha /api/v1/nodes", "POST identity", "PUT network"}
	run := func(n int) (goroutines int, heap uint64) {
		for range n {
			switch r.Intercept(nil); random.IntN(5) {
			case 0:
				r.Intercept(testcloud.On(requests[random.IntN(len(requests))], 0, faults[random.IntN(len(faults))]))
			case 1:
				if r.hasPair() {
					r.RemovePair("alpha-2", podRange)
				} else {
					r.AddPair("alpha-2", podRange)
				}
			}
			r.cycles(1)
			r.get("/metrics")
			r.ResetLog()
			r.log.take()
		}
		r.Intercept(nil)
		r.cycles(1)
		// A closed connection's goroutines take a moment to end.
		goroutines = runtime.NumGoroutine()
		for range 10 {
			time.Sleep(20 * time.Millisecond)
			goroutines = min(goroutines, runtime.NumGoroutine())
		}
		var memory runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return goroutines, memory.HeapAlloc
	}
	warmGoroutines, warmHeap := run(*cycles / 3)
	goroutines, heap := run(*cycles - *cycles/3)
	t.Logf("after %d cycles: %d goroutines and %d kB; after %d: %d and %d kB", *cycles/3, warmGoroutines, warmHeap>>10, *cycles, goroutines, heap>>10)
	// The cloud's servers run in this process too, and keep a few goroutines for each open connection.
	if goroutines > warmGoroutines+40 || heap > warmHeap+4<<20 {
		t.Error("it grows")
	}
}
