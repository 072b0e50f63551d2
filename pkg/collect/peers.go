package collect

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// readPeers leaves out a peer that is the cluster itself, or is named twice, so that one list of peers serves a whole fleet.
func (r *run) readPeers(ctx context.Context) []snapshot.Peer {
	all := make([]snapshot.Peer, len(r.peers))
	inParallel(len(r.peers), func(i int) { all[i] = r.readPeer(ctx, r.peers[i]) })

	// A restored copy of a cluster has the same UID, so the address must match too.
	seen := map[[2]string]bool{}
	if r.Kube != nil {
		seen[[2]string{r.Kube.Server(), r.cluster.UID}] = true
	}
	peers := []snapshot.Peer{}
	for i, peer := range all {
		if key := [2]string{r.peers[i].client.Server(), peer.Cluster.UID}; !seen[key] {
			seen[key], peers = true, append(peers, peer)
		}
	}
	slices.SortStableFunc(peers, func(a, b snapshot.Peer) int { return cmp.Compare(a.Cluster.Context, b.Cluster.Context) })
	return peers
}

func (r *run) readPeer(ctx context.Context, peer cluster) snapshot.Peer {
	began := time.Now()
	identity, err := peer.identify(ctx)
	own, s := newRun(ctx, &Connection{Kube: peer.client, sources: r.sources}), snapshot.New(began)
	if err == nil {
		own.start(func(src source) bool { return src.Is(shapes.OfPeers) })
	}
	for _, src := range r.sources {
		if !src.Is(shapes.OfPeers) {
			continue
		}
		if own.record(s, src.Source); err != nil {
			store(s, src.Source, nil, err)
		}
	}
	r.report("peer "+peer.context, err, began)
	return snapshot.Peer{Cluster: identity, Sources: s.Sources, Kubernetes: s.Kubernetes}
}
