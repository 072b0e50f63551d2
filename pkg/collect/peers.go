package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/sameness"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// peer is what was read of another cluster, with the address that it was read from.
type peer struct {
	snapshot.Peer
	server string
}

func ofPeers(src source) bool { return src.Is(shapes.OfPeers) }

// PeerOf returns what the snapshot of another cluster in the same project holds about this snapshot's cluster.
// The objects are copies, so the peer does not keep the snapshot's whole file in memory.
func PeerOf(s *snapshot.Snapshot) snapshot.Peer {
	p := peerWithin(s)
	for key, list := range p.Kubernetes {
		p.Kubernetes[key] = make(objects, len(list))
		for i, object := range list {
			p.Kubernetes[key][i] = slices.Clone(object)
		}
	}
	return p
}

func peerWithin(s *snapshot.Snapshot) snapshot.Peer {
	p := snapshot.Peer{Cluster: s.Cluster, Sources: map[string]snapshot.Source{}, Kubernetes: map[string][]json.RawMessage{}}
	for _, collection := range shapes.Collections {
		if name := collection.Source; collection.Is(shapes.OfPeers) {
			if p.Sources[name] = s.Source(name); p.Sources[name].State == snapshot.Complete {
				p.Kubernetes[strings.TrimPrefix(name, "kubernetes.")] = s.Items(name)
			}
		}
	}
	return p
}

func (r *run) readPeers(ctx context.Context, others []cluster) []peer {
	peers := make([]peer, len(others))
	inParallel(len(others), func(i int) {
		began, other := time.Now(), others[i]
		var who identity
		if who.Cluster, who.down = other.identify(ctx); who.down == nil {
			other.client.ForgetDiscovery()
		}
		peerRun := newRun(ctx, &Connection{Kube: other.client, Management: other.client, sources: r.sources})
		peerRun.down = who.down
		peerRun.start(ofPeers)
		peers[i] = peerRun.asPeer(who, other.server())
		r.report("peer "+other.context, who.down, began)
	})
	return peers
}

// asPeer waits for the sources that peers need.
func (r *run) asPeer(who identity, server string) peer {
	s := snapshot.New(time.Time{})
	s.Cluster = who.Cluster
	r.record(s, ofPeers)
	if who.down != nil {
		for name := range s.Sources {
			s.SetMissing(name, snapshot.Failed, stateOf(who.down).Detail)
		}
	}
	return peer{peerWithin(s), server}
}

// distinctPeers leaves out a peer that is the cluster itself, or is named twice, so that one list of peers serves a whole fleet.
func distinctPeers(ownServer, ownUID string, all []peer) []snapshot.Peer {
	seen, peers := []sameness.Cluster{{UID: ownUID, Address: ownServer}}, []snapshot.Peer{}
	// A user who may read the UID is likely to have read the rest too.
	for _, p := range slices.SortedStableFunc(slices.Values(all), func(a, b peer) int { return len(b.Cluster.UID) - len(a.Cluster.UID) }) {
		if who := (sameness.Cluster{UID: p.Cluster.UID, Address: p.server}); !slices.ContainsFunc(seen, who.Same) {
			seen, peers = append(seen, who), append(peers, p.Peer)
		}
	}
	slices.SortStableFunc(peers, func(a, b snapshot.Peer) int { return cmp.Compare(a.Cluster.Context, b.Cluster.Context) })
	return peers
}
