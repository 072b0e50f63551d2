package policy

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
)

// memoryLimit is how many bytes one of an organisation's rules may add to the heap.
// All built-in policies together add less than three times the size of the snapshot.
func memoryLimit(snapshotBytes int) int { return 256<<20 + 4*snapshotBytes }

func tooMuchMemory(limit int) error {
	return fmt.Errorf("it took more than %d MB of memory; look for a long list, such as one from net.cidr_expand or numbers.range, or for a loop over pairs of objects", limit>>20)
}

// ownRules is held for reading while an organisation's rule runs in any engine, and for writing while one runs again alone.
var ownRules sync.RWMutex

// withinMemory evaluates one of an organisation's documents. Go measures only the heap of the whole process, which also grows
// when another cluster is read. So a rule is blamed only if stopping it has twice given the memory back.
func (t *task) withinMemory(ctx context.Context, ref ast.Ref) (*ast.Term, error) {
	limit, spent, lock := memoryLimit(t.bytes), t.spent, ownRules.RLocker()
	for allowed, blamed := limit, 0; blamed < 2; lock = &ownRules {
		value, freed, err := t.try(ctx, ref, lock, allowed)
		switch {
		case freed == nil:
			return value, err
		case *freed >= limit/2:
			blamed, t.keysOnly = blamed+1, true
		default:
			allowed *= 2
		}
		t.spent = spent
	}
	return nil, tooMuchMemory(limit)
}

// try stops the evaluation if the heap grows by more than allowed, and then says how many bytes that freed.
func (t *task) try(ctx context.Context, ref ast.Ref, lock sync.Locker, allowed int) (value *ast.Term, freed *int, err error) {
	lock.Lock()
	defer lock.Unlock()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	t.made = nil
	unwatch := watchMemory(allowed, stop)
	value, err = t.unwatched(ctx, ref)
	peak := unwatch()
	if peak == 0 || err == nil {
		return value, nil, err
	}
	for _, doc := range t.made {
		t.cells[doc.number].forget()
	}
	// OPA's pools hold on to what a query used until the second collection.
	runtime.GC()
	return nil, new(peak - liveBytes()), err
}

// watchMemory calls exceeded if the live heap grows by more than the limit. The returned function ends the watch,
// and gives the size of the heap at that call, or zero if there was none.
func watchMemory(limit int, exceeded func()) (unwatch func() int) {
	start, done, peak := heapBytes(), make(chan struct{}), make(chan int)
	go func() {
		ticker := time.NewTicker(10 * time.Millisecond)
		defer ticker.Stop()
		for threshold := start + limit; ; {
			select {
			case <-done:
				peak <- 0
				return
			case <-ticker.C:
			}
			if heapBytes() <= threshold {
				continue
			}
			// Most of it may be garbage.
			live := liveBytes()
			if live > start+limit {
				exceeded()
				peak <- live
				return
			}
			start = min(start, live)
			threshold = max(start+limit, live+limit/2)
		}
	}()
	return func() int {
		close(done)
		return <-peak
	}
}

func liveBytes() int {
	runtime.GC()
	return readMetric("/gc/heap/live:bytes")
}

func heapBytes() int { return readMetric("/memory/classes/heap/objects:bytes") }

func readMetric(name string) int {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64()) //nolint:gosec // a heap is smaller than 2^63 bytes
}
