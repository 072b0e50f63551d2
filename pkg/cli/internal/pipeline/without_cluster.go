package pipeline

import (
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const (
	clusters          = "kubernetes.clusters"
	openStackClusters = "kubernetes.openstackclusters"
)

var (
	clusterAPISources = []string{clusters, openStackClusters, "kubernetes.machines", "kubernetes.openstackmachines", "kubernetes.openstackservers"}
	// A deleted cluster has none of these. Calling them absent would switch off the rules that require them.
	emptySources = []string{"kubernetes.nodes", "kubernetes.services", "kubernetes.ingresses", "kubernetes.persistentvolumes"}
)

// withoutCluster returns a copy whose own cluster has nothing. The cluster of a saved snapshot becomes a peer, so that
// what it uses stays safe. Cluster API's objects stay as they are if a cluster was asked for them.
func withoutCluster(state *snapshot.Snapshot) *snapshot.Snapshot {
	view := state.Clone()
	view.Cluster = snapshot.Cluster{}
	if state.Cluster != view.Cluster {
		view.Peers = append(slices.Clone(state.Peers), snapshot.Peer{Cluster: state.Cluster, Sources: state.Sources, Kubernetes: state.Kubernetes})
	}
	for _, collection := range shapes.Collections {
		switch source := collection.Source; {
		case !strings.HasPrefix(source, "kubernetes."):
		case slices.Contains(emptySources, source):
			view.Set(source, nil)
		case !slices.Contains(clusterAPISources, source) || state.Source(source).State == snapshot.NotCollected:
			view.SetMissing(source, snapshot.Absent, "the cluster no longer exists")
		}
	}
	return view
}
