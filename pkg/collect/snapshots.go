package collect

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/sameness"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// ErrDuplicate matches the error for a connection to a cluster that another connection reaches too.
var ErrDuplicate = sameness.ErrDuplicate

// projectsPerCloud bounds the projects of one cloud that are read at one time, so that waiting for a turn does not use up a timeout.
const projectsPerCloud = 8

// Snapshot reads the sources that wanted names; a nil function or a nil list means all.
// It calls wanted after starting on the lists that nearly every rule needs, so wanted may block while policies compile.
// A list that cannot be read is a state in the snapshot, not an error.
func (c *Connection) Snapshot(ctx context.Context, wanted func() ([]string, error)) (s *snapshot.Snapshot, err error) {
	Snapshots(ctx, []*Connection{c}, wanted, 0, func(_ int, taken *snapshot.Snapshot, failure error) { s, err = taken, failure })
	return s, err
}

// Snapshots takes a snapshot of each connection, and calls done once for each, from many goroutines.
// All connections must collect the same sources. Timeout bounds each step for each cluster, and zero means no limit.
//
// A project is read once, and after it the owners in its clusters. Those clusters become each other's peers,
// also in their later snapshots. Clusters share the read of a management cluster.
func Snapshots(ctx context.Context, connections []*Connection, wanted func() ([]string, error), timeout time.Duration,
	done func(i int, s *snapshot.Snapshot, err error),
) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f := &fleetRead{ctx: ctx, timeout: timeout, done: done, turns: map[string]chan struct{}{}}
	f.chosen = sync.OnceValues(func() (sourceFilter, error) { return chooseSources(connections[0].sources, wanted) })
	projects, managements := map[snapshot.Cloud][]*member{}, map[[2]string]*managementReads{}
	for i, c := range connections {
		key := [2]string{c.clusters.management.server(), c.clusters.management.context}
		if managements[key] == nil {
			managements[key] = f.newManagementReads(c)
		}
		managements[key].expect()
		project := snapshot.Cloud{ProjectID: c.Cloud().ProjectID, Region: c.Cloud().Region}
		projects[project] = append(projects[project], &member{Connection: c, index: i, management: managements[key]})
		if f.turns[c.authURL] == nil {
			f.turns[c.authURL] = make(chan struct{}, projectsPerCloud)
		}
	}
	var group sync.WaitGroup
	for _, inProject := range projects {
		group.Go(func() { f.readProject(inProject) })
	}
	group.Wait()
}

// fleetRead is one call of Snapshots.
type fleetRead struct {
	ctx context.Context
	// chosen blocks until the caller has said which sources it wants.
	chosen  func() (sourceFilter, error)
	timeout time.Duration
	done    func(int, *snapshot.Snapshot, error)
	// turns bounds the projects of each cloud that are being read.
	turns map[string]chan struct{}
}

// member is one cluster of a fleetRead. Once err is set, it gets no snapshot but is still a peer.
type member struct {
	*Connection
	index      int
	management *managementReads

	who identity
	err error
	// project is the run that reads the OpenStack sources. It is the member's own unless several members share it.
	run, project *run
	asPeer       peer
	// digest is set once asPeer is.
	digest string
	// namedPeers are those of its own options, and of an earlier fleet.
	namedPeers []peer
}

func (f *fleetRead) limited() (context.Context, context.CancelFunc) {
	if f.timeout > 0 {
		return context.WithTimeout(f.ctx, f.timeout)
	}
	return context.WithCancel(f.ctx)
}

func forEach(members []*member, work func(*member)) {
	var group sync.WaitGroup
	for _, m := range members {
		group.Go(func() { work(m) })
	}
	group.Wait()
}

// readProject holds the order of reads: what can be owned comes before any owner, so that nothing new looks abandoned.
func (f *fleetRead) readProject(all []*member) {
	forEach(all, func(m *member) {
		ctx, cancel := f.limited()
		defer cancel()
		if m.who, m.err = m.refresh(ctx); m.err == nil {
			m.err = m.who.fatal()
		}
	})
	distinct, turn := f.withoutDuplicates(all), f.turns[all[0].authURL]
	turn <- struct{}{}
	began := time.Now()
	ctx, cancel := f.limited()
	defer cancel()
	prepareRuns(ctx, distinct)
	forEach(distinct, f.readWhatCanBeOwned)
	<-turn
	cloudRead := time.Now()
	for _, m := range all {
		m.management.ready()
	}
	forEach(distinct, func(m *member) { f.readOwners(ctx, m, cloudRead, len(distinct) > 1) })
	distinct = f.withoutDuplicates(distinct)
	forEach(distinct, func(m *member) {
		s, err := f.assemble(m, began, distinct)
		f.done(m.index, s, err)
	})
	// The project's lists are freed while other projects are still being read.
	clear(all)
}

// withoutDuplicates keeps, of several connections to one cluster, the first that can read the most.
func (f *fleetRead) withoutDuplicates(all []*member) []*member {
	rank := func(m *member) int {
		return slices.Index([]bool{m.who.UID != "" && m.err == nil, m.who.down == nil && m.err == nil, m.err == nil, true}, true)
	}
	var kept []*member
	for _, m := range slices.SortedStableFunc(slices.Values(all), func(a, b *member) int { return cmp.Compare(rank(a), rank(b)) }) {
		if i := slices.IndexFunc(kept, func(other *member) bool { return m.seenAs().Same(other.seenAs()) }); i >= 0 {
			f.done(m.index, nil, sameness.Duplicate(kept[i].who.Context))
		} else {
			kept = append(kept, m)
		}
	}
	return kept
}

func (m *member) seenAs() sameness.Cluster {
	return sameness.Cluster{UID: m.who.UID, Address: m.clusters.own.server(), Objects: m.digest}
}

// prepareRuns has the project read with the credentials that have the most roles. It is read once for each Keystone,
// so that a false one in a cluster's Secret cannot supply what other clusters are judged by.
func prepareRuns(ctx context.Context, all []*member) {
	byKeystone := map[string][]*member{}
	for _, m := range all {
		m.run = newRun(ctx, m.Connection)
		if m.run.down, m.project = m.who.down, m.run; m.management.isShared() {
			m.run.managementWarnings = m.management.warnings
		}
		if m.err == nil {
			byKeystone[m.authURL] = append(byKeystone[m.authURL], m)
		}
	}
	for _, sharing := range byKeystone {
		reader := slices.MaxFunc(sharing, func(a, b *member) int { return cmp.Compare(len(a.OpenStack.Roles()), len(b.OpenStack.Roles())) })
		if reader.OpenStack.AllowRenewal(); len(sharing) == 1 {
			continue
		}
		project := newRun(ctx, reader.Connection)
		for _, m := range sharing {
			m.run.borrow(project, source.inCloud)
			m.project, m.run.cloud, m.run.lookups = project, project.cloud, project.lookups
		}
	}
}

func (f *fleetRead) readWhatCanBeOwned(m *member) {
	if m.err != nil {
		return
	}
	m.run.start(func(src source) bool { return src.Is(shapes.Early) })
	var isWanted sourceFilter
	if isWanted, m.err = f.chosen(); m.err == nil {
		m.run.start(func(src source) bool { return isWanted(src) && !src.Is(shapes.Owner) || m.who.locatesAPI(src) })
		// Members take a request for each pool and have no owner of their own, so they need not hold up the rest.
		m.run.wait(func(src source) bool { return src.inCloud() && src.Source != members && !src.Is(shapes.Optional) })
	}
}

func (f *fleetRead) readOwners(ctx context.Context, m *member, cloudRead time.Time, isPeer bool) {
	if m.err == nil && m.management.isShared() {
		var management *run
		management, m.err = m.management.readAfter(cloudRead)
		m.run.borrow(management, source.inManagement)
		for name, read := range m.management.onSymptom {
			m.run.results[name].get = read
		}
	}
	if isPeer {
		m.run.start(ofPeers)
	}
	if m.err == nil {
		isWanted, _ := f.chosen()
		m.run.start(isWanted)
		namedPeers := inBackground(func() ([]peer, error) { return f.readNamedPeers(m), nil })
		m.run.wait(everySource)
		m.err = cmp.Or(m.run.failure(ctx), m.project.budget.Err())
		m.namedPeers, _ = namedPeers()
	}
	if isPeer {
		m.asPeer = m.run.asPeer(m.who, m.clusters.own.server())
		m.digest = sameness.Digest(m.asPeer.Peer)
	}
}

// readNamedPeers has a timeout of its own, so that a peer that hangs does not use up the time of the cluster itself.
func (f *fleetRead) readNamedPeers(m *member) []peer {
	ctx, cancel := f.limited()
	defer cancel()
	m.lock.Lock()
	named := slices.Concat(m.clusters.peers, m.neighbours)
	m.lock.Unlock()
	return m.run.readPeers(ctx, named)
}

func (f *fleetRead) assemble(m *member, began time.Time, inProject []*member) (*snapshot.Snapshot, error) {
	var peers []peer
	var neighbours []cluster
	for _, other := range inProject {
		if other != m && other.clusters.own.isUsed() {
			peers, neighbours = append(peers, other.asPeer), append(neighbours, other.clusters.own)
		}
	}
	if neighbours != nil {
		m.lock.Lock()
		m.neighbours = neighbours
		m.lock.Unlock()
	}
	if m.err != nil {
		return nil, m.err
	}
	ctx, cancel := f.limited()
	defer cancel()
	return m.run.assemble(ctx, began, m.who, append(peers, m.namedPeers...))
}
