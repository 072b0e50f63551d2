package collect

import (
	"context"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// assemble waits for what was started, and reads what the lists refer to.
func (r *run) assemble(ctx context.Context, began time.Time, who identity, peers []peer) (*snapshot.Snapshot, error) {
	s := snapshot.New(began)
	s.Cluster, s.Cloud, s.Peers = who.Cluster, r.Cloud(), distinctPeers(r.clusters.own.server(), who.UID, peers)
	r.record(s, everySource)
	if err := who.locateAPI(s); err != nil {
		return nil, err
	}
	r.lookUp(ctx, s)
	r.doubtMissingServices(s)
	r.doubtManagement(s)
	r.stampTime(s, began)
	if err := r.failure(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// chooseSources adds to the wanted sources those that show whether they can be believed.
func chooseSources(table []source, wanted func() ([]string, error)) (sourceFilter, error) {
	if wanted == nil {
		return everySource, nil
	}
	names, err := wanted()
	if names == nil || err != nil {
		return everySource, err
	}
	chosen := setOf(names)
	// Nodes show whether this is the right project.
	chosen[nodes] = true
	chosen[pools] = chosen[pools] || chosen[members]
	for _, src := range table {
		if users, has := serviceUsers[src.service()]; has && chosen[src.Source] {
			chosen[users.source] = true
		}
	}
	return func(src source) bool { return chosen[src.Source] }, nil
}

// doubtManagement fails the Machines of a management cluster that the user named, if none of them is ours.
// That is a wrong management cluster, and not a cluster without Machines.
func (r *run) doubtManagement(s *snapshot.Snapshot) {
	if r.Management == r.Kube || s.Cluster.CAPICluster != "" || len(s.Items(nodes)) == 0 || !s.Source(machines).State.Known() {
		return
	}
	if len(ourClusters(nil, views[machineView](s.Items(machines)), serverIDs(s.Items(nodes)))) == 0 {
		s.SetMissing(machines, snapshot.Failed, "the management cluster has no Machine for any of these Nodes; "+
			"correct or leave out --management-context and --management-kubeconfig")
	}
}
