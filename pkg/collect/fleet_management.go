package collect

import (
	"sync"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// patience is how long a cluster waits for slower projects, so that all can share one read of their management cluster.
const patience = 10 * time.Second

// managementReads shares the reads of one management cluster.
type managementReads struct {
	// allReady is closed when the project of every cluster that it manages has been read.
	allReady chan struct{}
	// isSeparate says that it manages another cluster than itself, which then needs its Events.
	isSeparate bool

	lock    sync.Mutex
	awaited int
	// latest waits for the latest read, which began at that time.
	latest func() (*run, error)
	began  time.Time
}

func (m *managementReads) ready() {
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.awaited--; m.awaited == 0 {
		close(m.allReady)
	}
}

// readAfter returns a read that began after the project was read. An earlier one could lack the Machine of a new server.
func (m *managementReads) readAfter(cloudRead time.Time, f *fleetRead, c *Connection) (*run, error) {
	select {
	case <-m.allReady:
	case <-time.After(patience):
	case <-f.ctx.Done():
	}
	m.lock.Lock()
	if m.latest == nil || m.began.Before(cloudRead) {
		m.began = time.Now()
		m.latest = sync.OnceValues(func() (*run, error) { return f.readManagement(c, m.isSeparate) })
	}
	latest := m.latest
	m.lock.Unlock()
	return latest()
}

func (f *fleetRead) readManagement(c *Connection, withEvents bool) (*run, error) {
	ctx, cancel := f.limited()
	defer cancel()
	r := newRun(ctx, c)
	if c.Management == nil {
		return r, nil
	}
	c.Management.ForgetDiscovery()
	r.start(func(src source) bool { return src.inManagement() && f.isWanted(src) })
	if withEvents && f.isWanted(source{Collection: shapes.Collection{Source: events}}) {
		_, _ = r.managementWarnings()
	}
	r.wait(everySource)
	return r, r.failure(ctx)
}
