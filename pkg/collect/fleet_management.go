package collect

import (
	"cmp"
	"sync"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// patience is how long a cluster waits for slower projects, so that all can share one read of their management cluster.
const patience = 10 * time.Second

// managementReads shares the reads of one management cluster.
type managementReads struct {
	fleet      *fleetRead
	connection *Connection
	clusters   int
	warnings   func() (objects, error)
	// onSymptom reads each source with that trait once for all clusters.
	onSymptom map[string]func() (objects, error)
	// allReady is closed when the project of every cluster that it manages has been read.
	allReady chan struct{}

	lock    sync.Mutex
	awaited int
	// latest waits for the latest read, which began at that time.
	latest func() (*run, error)
	began  time.Time
}

func (f *fleetRead) newManagementReads(c *Connection) *managementReads {
	onSymptom := map[string]func() (objects, error){}
	for _, src := range c.sources {
		if src.inManagement() && src.Is(shapes.OnSymptom) {
			onSymptom[src.Source] = sync.OnceValues(func() (objects, error) {
				ctx, cancel := f.limited()
				defer cancel()
				return newRun(ctx, c).results[src.Source].get()
			})
		}
	}
	return &managementReads{fleet: f, connection: c, allReady: make(chan struct{}), onSymptom: onSymptom, warnings: sync.OnceValues(func() (objects, error) {
		ctx, cancel := f.limited()
		defer cancel()
		return newRun(ctx, c).managementWarnings()
	})}
}

func (m *managementReads) expect() { m.clusters, m.awaited = m.clusters+1, m.awaited+1 }

func (m *managementReads) isShared() bool { return m.clusters > 1 && m.connection.Management != nil }

func (m *managementReads) ready() {
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.awaited--; m.awaited == 0 {
		close(m.allReady)
	}
}

// readAfter returns a read that began after the project was read. An earlier one could lack the Machine of a new server.
func (m *managementReads) readAfter(cloudRead time.Time) (*run, error) {
	select {
	case <-m.allReady:
	case <-time.After(min(patience, cmp.Or(m.fleet.timeout/4, patience))):
	case <-m.fleet.ctx.Done():
	}
	m.lock.Lock()
	if m.latest == nil || m.began.Before(cloudRead) {
		m.began, m.latest = time.Now(), sync.OnceValues(m.read)
	}
	latest := m.latest
	m.lock.Unlock()
	return latest()
}

func (m *managementReads) read() (*run, error) {
	ctx, cancel := m.fleet.limited()
	defer cancel()
	isWanted, _ := m.fleet.chosen()
	m.connection.Management.ForgetDiscovery()
	r := newRun(ctx, m.connection)
	r.start(func(src source) bool { return src.inManagement() && isWanted(src) })
	r.wait(everySource)
	return r, r.failure(ctx)
}
