package httpapi

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Gate bounds the requests in flight to one API.
type Gate struct {
	slots chan struct{}
	// served counts the requests that succeeded.
	served atomic.Int64

	lock    sync.Mutex
	opensAt time.Time
}

func newGate(limits Limits) *Gate {
	return &Gate{slots: make(chan struct{}, limits.withDefaults().Concurrency)}
}

// enter waits for a free slot, and returns the function that frees the slot.
func (g *Gate) enter(ctx context.Context) (leave func(), err error) {
	select {
	case g.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	leave = func() { <-g.slots }
	g.lock.Lock()
	wait := time.Until(g.opensAt)
	g.lock.Unlock()
	if !sleep(ctx, wait) {
		leave()
		return nil, context.Cause(ctx)
	}
	return leave, nil
}

// closeFor makes every request wait, since Retry-After speaks for the whole server.
func (g *Gate) closeFor(wait time.Duration) {
	g.lock.Lock()
	defer g.lock.Unlock()
	if until := time.Now().Add(wait); until.After(g.opensAt) {
		g.opensAt = until
	}
}

// Gates lets clients with different credentials share the bound of one API. The zero value is ready for use.
type Gates struct{ byAPI sync.Map }

// For returns the gate of an API. It returns nil if g is nil.
func (g *Gates) For(api string, limits Limits) *Gate {
	if g == nil {
		return nil
	}
	gate, _ := g.byAPI.LoadOrStore(api, newGate(limits))
	return gate.(*Gate)
}
