package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const networks = "openstack.networks"

// identifySources is what identify reads.
var identifySources = []string{clusters, openStackClusters, networks}

// DeletedCluster names the cluster whose leftovers are to be removed. Its name is Target.Facts.Name.
type DeletedCluster struct {
	// Network is the name or ID of the network that the nodes were on. It is empty if that network is gone.
	Network string
	// UID is that of the cluster's kube-system namespace, and may be empty.
	UID string
	// CAPICluster, as NAMESPACE/NAME, supplies the name and the network.
	CAPICluster  string
	AllOnNetwork bool
	// NetworkGone says that the network is already deleted. Claims or a UID without a Network say so too.
	NetworkGone bool
}

// Validate checks that enough is said to find the cluster.
func (d DeletedCluster) Validate(name string, claims []string) error {
	namespace, capiName, _ := strings.Cut(d.CAPICluster, "/")
	switch {
	case d.CAPICluster != "" && (namespace == "" || capiName == "" || strings.Contains(capiName, "/")):
		return fmt.Errorf("--capi-cluster %q is not NAMESPACE/NAME; see: kubectl get clusters --all-namespaces", d.CAPICluster)
	case d.CAPICluster == "" && (name == "" || d.Network == "" && d.UID == "" && len(claims) == 0 && !d.NetworkGone):
		return fmt.Errorf("a name alone proves nothing: give both --cluster-name NAME and --network NAME|ID, or give --capi-cluster NAMESPACE/NAME; "+
			"if the network is already deleted, give --no-network, or see: %w", command.Next{Command: command.Plugin("audit")})
	case d.NetworkGone && d.Network != "":
		return errors.New("--no-network says that the cluster's network is deleted; leave out either --no-network or --network")
	case d.AllOnNetwork && d.Network == "" && d.CAPICluster == "":
		return errors.New("--all-on-network needs a network; give --network NAME|ID")
	}
	return nil
}

// identify finds the cluster's name, UID and network. It returns the names that the cluster's context may have.
func (c *cleanup) identify(ctx context.Context, s *Session) (known []string, err error) {
	c.facts = map[string]policy.Fact{}
	given := c.Network
	if c.CAPICluster != "" {
		namespace, object, _ := strings.Cut(c.CAPICluster, "/")
		name, recorded, err := findClusterAPI(s.State, namespace, object)
		if err != nil {
			return nil, err
		}
		if given == "" && !c.NetworkGone {
			if given = recorded; recorded == "" {
				return nil, fmt.Errorf("the OpenStackCluster of %s has no status.network; give --network, or --no-network if it has none", c.CAPICluster)
			}
		}
		c.settings.ClusterAPINames, c.facts["name"] = []string{name, namespace + "-" + name}, textFact(name, "--capi-cluster")
	}
	var network shapes.Network
	if given != "" {
		if network, err = findNetwork(s.State, given); err != nil {
			return nil, err
		}
	}
	c.settings.NetworkID = network.ID
	if c.CAPICluster != "" {
		if err := c.learnFromNetwork(ctx, s); err != nil {
			return nil, err
		}
	}
	if s.Target.Facts.Name != "" {
		delete(c.facts, "name")
	}
	if c.UID != "" {
		c.facts["uid"] = textFact(strings.ToLower(strings.TrimPrefix(c.UID, "kube_cluster_id_")), "--cluster-uid")
	}
	return append([]string{s.Target.Facts.Name, network.Name}, c.settings.ClusterAPINames...), nil
}

// learnFromNetwork takes the controller's name and the cluster's UID from the network that Cluster API made for the cluster.
func (c *cleanup) learnFromNetwork(ctx context.Context, s *Session) error {
	var shown map[string]string
	if err := s.With(withoutCluster(s.State)).Query(ctx, cleanupView+".left_on", c.settings.NetworkID, &shown); err != nil {
		return fmt.Errorf("cannot tell what the cluster's controller was called: %w", err)
	}
	for fact, value := range shown {
		c.facts[fact] = textFact(value, "what the cluster left on its network")
	}
	return nil
}

// findNetwork returns the one network with this ID or name.
func findNetwork(state *snapshot.Snapshot, nameOrID string) (found shapes.Network, err error) {
	all, err := snapshot.List[shapes.Network](state, networks)
	if err != nil {
		return found, err
	}
	var ids, known []string
	for _, network := range all {
		if network.ID == nameOrID {
			return network, nil
		}
		if known = append(known, network.Name); network.Name == nameOrID {
			found, ids = network, append(ids, network.ID)
		}
	}
	switch len(ids) {
	case 0:
		advice := names.Suggest(nameOrID, known, "check --os-cloud and --os-region-name, or give --no-network if it is already deleted")
		return found, fmt.Errorf("project %s has no network %q; %s", cmp.Or(state.Cloud.ProjectName, state.Cloud.ProjectID), nameOrID, advice)
	case 1:
		return found, nil
	}
	return found, fmt.Errorf("%d networks are called %q; give --network one of their IDs: %s", len(ids), nameOrID, strings.Join(ids, ", "))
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
