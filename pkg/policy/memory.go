package policy

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"time"
)

// memoryLimit is how many bytes one of an organisation's documents may add to the heap.
// All built-in policies together add less than three times the size of the snapshot.
func memoryLimit(snapshotBytes int) int { return 256<<20 + 4*snapshotBytes }

// watchMemory calls exceeded if the live heap grows by more than the limit before the returned function is called.
func watchMemory(limit int, exceeded func(error)) (stop func()) {
	start, done, ended := heapBytes(), make(chan struct{}), make(chan bool)
	go func() {
		ticker := time.NewTicker(10 * time.Millisecond)
		defer ticker.Stop()
		for threshold := start + limit; ; {
			select {
			case <-done:
				ended <- false
				return
			case <-ticker.C:
			}
			if heapBytes() <= threshold {
				continue
			}
			// Most of it may be garbage.
			runtime.GC()
			live := heapBytes()
			if live > start+limit {
				exceeded(fmt.Errorf("it took more than %d MB of memory; look for a long list, such as one from net.cidr_expand or numbers.range, or for a loop over pairs of objects", limit>>20))
				ended <- true
				return
			}
			start = min(start, live)
			threshold = max(start+limit, live+limit/2)
		}
	}()
	return func() {
		close(done)
		if <-ended {
			// Otherwise what the stopped query leaves behind would raise the limit of the next one.
			runtime.GC()
		}
	}
}

func heapBytes() int {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64()) //nolint:gosec // a heap is smaller than 2^63 bytes
}
