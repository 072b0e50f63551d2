package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// ErrDuplicate matches the error for a connection to a cluster that another connection reaches too.
var ErrDuplicate = errors.New("it is the same cluster as")

// projectsPerCloud bounds the projects of one cloud that are read at one time, so that waiting for a turn does not use up a timeout.
const projectsPerCloud = 8

// Snapshots takes a snapshot of each connection, and calls done once for each, from many goroutines.
// All connections must collect the same sources. Timeout bounds each step for each cluster, and zero means no limit.
//
// The order of reads is that of Connection.Snapshot. A project is read once, and after it the clusters in it.
// Those clusters become each other's peers, also in their later snapshots. Clusters share the read of a management cluster.
func Snapshots(ctx context.Context, connections []*Connection, wanted func() ([]string, error), timeout time.Duration,
	done func(i int, s *snapshot.Snapshot, err error),
) {
	if len(connections) == 0 {
		return
	}
	isWanted, err := chooseSources(connections[0].sources, wanted)
	if err != nil {
		for i := range connections {
			done(i, nil, err)
		}
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f := &fleetRead{ctx: ctx, isWanted: isWanted, timeout: timeout, done: done, turns: map[string]chan struct{}{}}
	projects, managements := map[snapshot.Cloud][]*member{}, map[[2]string]*managementReads{}
	for i, c := range connections {
		m := &member{Connection: c, index: i}
		project := snapshot.Cloud{ProjectID: c.Cloud().ProjectID, Region: c.Cloud().Region}
		projects[project] = append(projects[project], m)
		if f.turns[c.authURL] == nil {
			f.turns[c.authURL] = make(chan struct{}, projectsPerCloud)
		}
		key := [2]string{c.clusters.management.server(), c.clusters.management.context}
		if managements[key] == nil {
			managements[key] = &managementReads{allReady: make(chan struct{})}
		}
		m.management = managements[key]
		m.management.isSeparate = m.management.isSeparate || c.Management != c.Kube
		m.management.awaited++
	}
	var group sync.WaitGroup
	for _, inProject := range projects {
		group.Go(func() { f.readProject(inProject) })
	}
	group.Wait()
}

// fleetRead is one call of Snapshots.
type fleetRead struct {
	ctx      context.Context
	isWanted sourceFilter
	timeout  time.Duration
	done     func(int, *snapshot.Snapshot, error)
	// turns holds the free places of each cloud.
	turns map[string]chan struct{}
}

// member is one cluster on its way to a snapshot. Once err is set, it gets no snapshot but is still a peer.
type member struct {
	*Connection
	index      int
	management *managementReads

	who   identity
	err   error
	began time.Time
	// project is the run that read its OpenStack sources.
	project *run
	run     *run
	asPeer  peer
	// namedPeers are those of its own options.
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

func (f *fleetRead) readProject(all []*member) {
	forEach(all, func(m *member) {
		ctx, cancel := f.limited()
		defer cancel()
		if m.who, m.err = m.refresh(ctx); m.err == nil {
			m.err = m.who.fatal()
		}
	})
	distinct := f.withoutDuplicates(all, sameAddress)
	f.readCloud(distinct)
	cloudRead := time.Now()
	for _, m := range all {
		m.management.ready()
	}
	forEach(distinct, func(m *member) { f.readCluster(m, cloudRead) })
	distinct = f.withoutDuplicates(distinct, sameNodes)
	forEach(distinct, func(m *member) {
		s, err := f.assemble(m, distinct)
		f.done(m.index, s, err)
	})
	// The project's lists are freed while other projects are still being read.
	clear(all)
}

// withoutDuplicates keeps, of several connections to one cluster, the first that can read the most.
func (f *fleetRead) withoutDuplicates(all []*member, same func(a, b *member) bool) []*member {
	rank := func(m *member) int {
		return slices.Index([]bool{m.who.UID != "" && m.err == nil, m.who.down == nil && m.err == nil, m.err == nil, true}, true)
	}
	var kept []*member
	for _, m := range slices.SortedStableFunc(slices.Values(all), func(a, b *member) int { return cmp.Compare(rank(a), rank(b)) }) {
		if i := slices.IndexFunc(kept, func(other *member) bool { return same(m, other) }); i >= 0 {
			f.done(m.index, nil, fmt.Errorf("%w %s", ErrDuplicate, kept[i].who.Context))
		} else {
			kept = append(kept, m)
		}
	}
	return kept
}

// sameAddress allows for a user who may not read the cluster's UID.
func sameAddress(a, b *member) bool {
	server := a.clusters.own.server()
	return server != "" && server == b.clusters.own.server() && (a.who.UID == b.who.UID || a.who.UID == "" || b.who.UID == "")
}

// sameNodes finds one cluster behind two addresses. A restored copy has the same UID, but its own Nodes or Services.
func sameNodes(a, b *member) bool {
	if a.who.UID == "" || a.who.UID != b.who.UID {
		return false
	}
	for _, name := range []string{"nodes", "services", "persistentvolumes"} {
		sameUID := func(x, y kubeObject) bool { return x.Metadata.UID == y.Metadata.UID }
		if !slices.EqualFunc(views[kubeObject](a.asPeer.Kubernetes[name]), views[kubeObject](b.asPeer.Kubernetes[name]), sameUID) {
			return false
		}
	}
	return len(a.asPeer.Kubernetes["nodes"]) > 0
}

// readCloud reads the project with the credentials that have the most roles.
// It reads once for each Keystone, so that a false one in a cluster's Secret cannot supply what other clusters are judged by.
func (f *fleetRead) readCloud(all []*member) {
	byKeystone := map[string][]*member{}
	for _, m := range all {
		if m.err == nil {
			byKeystone[m.authURL] = append(byKeystone[m.authURL], m)
		}
	}
	for authURL, sharing := range byKeystone {
		reader := slices.MaxFunc(sharing, func(a, b *member) int { return cmp.Compare(len(a.OpenStack.Roles()), len(b.OpenStack.Roles())) })
		f.turns[authURL] <- struct{}{}
		began := time.Now()
		ctx, cancel := f.limited()
		reader.OpenStack.AllowRenewal()
		project := newRun(ctx, reader.Connection)
		project.start(func(src source) bool { return src.inCloud() && (f.isWanted(src) || src.Is(shapes.Early)) })
		project.wait(everySource)
		err := project.failure(ctx)
		cancel()
		<-f.turns[authURL]
		for _, m := range sharing {
			m.project, m.began, m.err = project, began, err
		}
	}
}

func (f *fleetRead) readCluster(m *member, cloudRead time.Time) {
	var management *run
	if m.err == nil {
		management, m.err = m.management.readAfter(cloudRead, f, m.Connection)
	}
	ctx, cancel := f.limited()
	defer cancel()
	m.run = newRun(ctx, m.Connection)
	m.run.down = m.who.down
	if m.err == nil {
		m.run.borrow(m.project, source.inCloud)
		m.run.borrow(management, source.inManagement)
		m.run.cloud, m.run.lookups, m.run.managementWarnings = m.project.cloud, m.project.lookups, management.managementWarnings
		m.run.start(f.isWanted)
	}
	m.run.start(ofPeers)
	namedPeers := inBackground(func() ([]peer, error) {
		// A named peer that hangs must not use up the time of the cluster itself.
		ctx, cancel := f.limited()
		defer cancel()
		return m.run.readPeers(ctx, m.clusters.peers), nil
	})
	m.asPeer = m.run.asPeer(m.who, m.clusters.own.server())
	m.run.wait(everySource)
	m.err = cmp.Or(m.err, m.run.failure(ctx))
	m.namedPeers, _ = namedPeers()
}

func (f *fleetRead) assemble(m *member, inProject []*member) (*snapshot.Snapshot, error) {
	var peers []peer
	var neighbours []cluster
	for _, other := range inProject {
		if other != m && other.clusters.own.isUsed() {
			peers, neighbours = append(peers, other.asPeer), append(neighbours, other.clusters.own)
		}
	}
	m.lock.Lock()
	m.neighbours = neighbours
	m.lock.Unlock()
	if m.err != nil {
		return nil, m.err
	}
	ctx, cancel := f.limited()
	defer cancel()
	return m.run.assemble(ctx, m.began, m.who, append(peers, m.namedPeers...))
}
