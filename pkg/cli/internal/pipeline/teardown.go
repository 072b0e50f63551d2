package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const (
	clusters          = "kubernetes.clusters"
	openStackClusters = "kubernetes.openstackclusters"
	networks          = "openstack.networks"
)

// teardownSources is what this file reads.
var teardownSources = []string{clusters, openStackClusters, networks}

var (
	clusterAPISources = []string{clusters, openStackClusters, "kubernetes.machines", "kubernetes.openstackmachines", "kubernetes.openstackservers"}
	// A deleted cluster has none of these. Calling them absent would switch off the rules that require them.
	emptySources = []string{"kubernetes.nodes", "kubernetes.services", "kubernetes.ingresses", "kubernetes.persistentvolumes"}
)

// withoutCluster returns a copy whose own cluster has nothing. The cluster of a saved snapshot becomes a peer, so that
// what it uses stays safe. Cluster API's objects stay if they are known, or if keepClusterAPI wants to hear that they are not.
func withoutCluster(state *snapshot.Snapshot, keepClusterAPI bool) *snapshot.Snapshot {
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
		case !slices.Contains(clusterAPISources, source) || !keepClusterAPI && !state.Source(source).State.Known():
			view.SetMissing(source, snapshot.Absent, "the cluster no longer exists")
		}
	}
	return view
}

// findNetwork returns the ID of the one network with this ID or name.
func findNetwork(state *snapshot.Snapshot, nameOrID string) (string, error) {
	all, err := snapshot.List[shapes.Network](state, networks)
	if err != nil {
		return "", err
	}
	var ids, known []string
	for _, network := range all {
		if network.ID == nameOrID {
			return network.ID, nil
		}
		if known = append(known, network.Name); network.Name == nameOrID {
			ids = append(ids, network.ID)
		}
	}
	switch len(ids) {
	case 0:
		advice := names.Suggest(nameOrID, known, "check --os-cloud and --os-region-name, or give --no-network if it is already deleted")
		return "", fmt.Errorf("project %s has no network %q; %s", cmp.Or(state.Cloud.ProjectName, state.Cloud.ProjectID), nameOrID, advice)
	case 1:
		return ids[0], nil
	}
	return "", fmt.Errorf("%d networks are called %q; give --network one of their IDs: %s", len(ids), nameOrID, strings.Join(ids, ", "))
}

// clusterObject is what is read of a Cluster and of an OpenStackCluster, in every served version.
type clusterObject struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		InfrastructureRef struct {
			Name string `json:"name"`
		} `json:"infrastructureRef"`
	} `json:"spec"`
	Status struct {
		Network shapes.Link `json:"network"`
	} `json:"status"`
}

// findClusterAPI returns the Cluster's name and its network's ID, which is empty until the provider has recorded one.
// The given name is that of the Cluster or of its OpenStackCluster.
func findClusterAPI(state *snapshot.Snapshot, namespace, name string) (clusterName, networkID string, err error) {
	candidates, err := snapshot.List[clusterObject](state, openStackClusters)
	if err != nil {
		return "", "", fmt.Errorf("%w; name the cluster that holds the Cluster API objects with --management-context", err)
	}
	// The Cluster may be gone already.
	owners, _ := snapshot.List[clusterObject](state, clusters)
	ownerOf := map[string]string{}
	for _, owner := range owners {
		if owner.Metadata.Namespace == namespace {
			ownerOf[owner.Spec.InfrastructureRef.Name] = owner.Metadata.Name
		}
	}
	var known []string
	for _, candidate := range candidates {
		own := candidate.Metadata
		owner := cmp.Or(own.Labels["cluster.x-k8s.io/cluster-name"], ownerOf[own.Name], own.Name)
		known = append(known, own.Namespace+"/"+owner)
		if own.Namespace == namespace && (owner == name || own.Name == name && clusterName == "") {
			clusterName, networkID = owner, candidate.Status.Network.ID
		}
	}
	if clusterName == "" {
		advice := names.Suggest(namespace+"/"+name, known, "if it is deleted, give --cluster-name and --network in place of --capi-cluster")
		return "", "", fmt.Errorf("there is no OpenStackCluster for %s/%s; %s", namespace, name, advice)
	}
	return clusterName, networkID, nil
}
