package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const cleanupView = "data.views.cleanup.status"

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

// RouterInterface joins a router to a subnet.
type RouterInterface struct {
	Router string `json:"router"`
	Subnet string `json:"subnet"`
}

// cleanupSettings is data.user.cleanup.
type cleanupSettings struct {
	NetworkID       string           `json:"network_id"`
	AllOnNetwork    bool             `json:"all_on_network"`
	ClusterAPINames []string         `json:"cluster_api_names,omitempty"`
	SnapshotCluster snapshot.Cluster `json:"snapshot_cluster"`
	// Context is the peer that --context named, which may be the very cluster that is said to be deleted.
	Context string `json:"context,omitempty"`
	// Rereading is set on every read after the first.
	Rereading bool `json:"rereading,omitempty"`
}

// cleanupStatus is cleanupView.
type cleanupStatus struct {
	// Alive says why the cluster seems to exist still, and Preview what deleting it would take away.
	Alive   string         `json:"alive"`
	Preview []snapshot.Ref `json:"preview"`
	// OwnSnapshot says that a saved snapshot was taken in this very cluster.
	OwnSnapshot bool              `json:"own_snapshot"`
	Interfaces  []RouterInterface `json:"interfaces"`
}

// cleanup is what a Repair knows about the deleted cluster.
type cleanup struct {
	DeletedCluster
	rules []string
	// facts is nil until the cluster is identified.
	facts    map[string]policy.Fact
	settings cleanupSettings
	status   cleanupStatus
}

// Validate checks that enough is said to find the cluster.
func (d DeletedCluster) Validate(name string, claims []string) error {
	namespace, capiName, _ := strings.Cut(d.CAPICluster, "/")
	switch {
	case d.CAPICluster != "" && (namespace == "" || capiName == "" || strings.Contains(capiName, "/")):
		return fmt.Errorf("--capi-cluster %q is not NAMESPACE/NAME; see: kubectl get clusters --all-namespaces", d.CAPICluster)
	case d.CAPICluster == "" && (name == "" || d.Network == "" && d.UID == "" && len(claims) == 0 && !d.NetworkGone):
		return errors.New("a name alone proves nothing: give both --cluster-name NAME and --network NAME|ID, or give --capi-cluster NAMESPACE/NAME; " +
			"if the network is already deleted, give --no-network, or see: kubectl openstack audit")
	case d.NetworkGone && d.Network != "":
		return errors.New("--no-network says that the cluster's network is deleted; leave out either --no-network or --network")
	case d.AllOnNetwork && d.Network == "" && d.CAPICluster == "":
		return errors.New("--all-on-network needs a network; give --network NAME|ID")
	}
	return nil
}

// Cleanup reads the project, and plans the removal of what a deleted cluster left there.
func (r *Runner) Cleanup(ctx context.Context, target Target, deleted DeletedCluster, options RepairOptions) (*Repair, error) {
	if err := deleted.Validate(target.Facts.Name, target.Claims); err != nil {
		return nil, err
	}
	target.Connect.CAPICluster = deleted.CAPICluster
	c := &cleanup{DeletedCluster: deleted, rules: options.rules(), settings: cleanupSettings{AllOnNetwork: deleted.AllOnNetwork}}
	c.settings.Context = readContextAsPeer(&target)
	s, err := r.Open(ctx, target, Request{
		Rules: policy.Options{Rules: c.rules, Cleanup: c.settings},
		Sources: func(engine *policy.Engine) []string {
			return slices.Concat(planSources(engine), engine.Sources(cleanupView), teardownSources)
		},
	})
	if err != nil {
		return nil, err
	}
	options.Plan.Command, options.Plan.Allow = "cleanup", append(slices.Clone(options.Plan.Allow), verbs.Delete)
	return s.repair(ctx, options, c)
}

// readContextAsPeer makes the target the project alone. A cluster that the user named may be hibernated, and not deleted,
// so it becomes a peer and keeps what it uses. Its context is returned, unless it was named as a peer too.
func readContextAsPeer(target *Target) (kubeContext string) {
	target.Connect.CloudOnly = true
	kube := target.Connect.Kube
	if kube == nil || kube.Context == nil || *kube.Context == "" || slices.Contains(target.Connect.PeerContexts, *kube.Context) {
		return ""
	}
	target.Connect.PeerContexts = append(slices.Clone(target.Connect.PeerContexts), *kube.Context)
	return *kube.Context
}

// NetworkToDelete returns the deleted cluster's network, and the router interfaces that must be removed before it.
// The ID is empty for reconcile, if the network is gone, and while the cluster looks alive.
func (r *Repair) NetworkToDelete() (id string, interfaces []RouterInterface) {
	if r.cleanup == nil || r.cleanup.status.Alive != "" {
		return "", nil
	}
	return r.cleanup.settings.NetworkID, r.cleanup.status.Interfaces
}

// blocksNetwork is for the leftovers that leftovers/network-blocker leaves to the plan. One whose removal is held is still in the way.
func (r *Repair) blocksNetwork(finding policy.Finding) bool {
	return finding.Waiver == nil && finding.Severity != policy.Info &&
		slices.ContainsFunc(r.Engine.Rules(), func(rule *policy.Rule) bool { return rule.BlocksNetwork && rule.Name == finding.Rule })
}

// adapt turns a snapshot that was just read into the deleted cluster's view of the project.
// It returns the reason why the cluster looks alive, if it does.
func (c *cleanup) adapt(ctx context.Context, s *Session) (alive string, err error) {
	first := c.facts == nil
	if first {
		if err := c.identify(s); err != nil {
			return "", err
		}
	}
	c.settings.Rereading = !first
	// The config's facts describe a live cluster. Its CSI cluster ID would hand that cluster's volumes to this one.
	options := s.Target.EngineOptions(policy.Options{Rules: c.rules, Cleanup: c.settings, Cluster: c.facts}, config.Cluster{})
	if s.Engine, err = s.Engine.With(options); err != nil {
		return "", err
	}
	s.State = withoutCluster(s.State, c.CAPICluster != "")
	if err := s.Query(ctx, cleanupView, nil, &c.status); err != nil {
		return "", fmt.Errorf("cannot tell whether the cluster is still alive: %w", err)
	}
	if first && c.status.Alive != "" {
		s.State = c.preview(s.State)
	}
	return c.status.Alive, nil
}

// preview returns the project as it would be once the live cluster is deleted.
func (c *cleanup) preview(state *snapshot.Snapshot) *snapshot.Snapshot {
	state = state.Clone()
	for _, ref := range c.status.Preview {
		state.Remove(ref)
	}
	if c.status.OwnSnapshot {
		state.Peers = slices.DeleteFunc(slices.Clone(state.Peers), func(peer snapshot.Peer) bool { return peer.Cluster == c.settings.SnapshotCluster })
	}
	return state
}

// identify finds the cluster's name and network.
func (c *cleanup) identify(s *Session) (err error) {
	facts, network := map[string]policy.Fact{}, c.Network
	if c.CAPICluster != "" {
		namespace, given, _ := strings.Cut(c.CAPICluster, "/")
		name, recorded, err := findClusterAPI(s.State, namespace, given)
		if err != nil {
			return err
		}
		if network == "" && !c.NetworkGone {
			if recorded == "" {
				return fmt.Errorf("the OpenStackCluster of %s has no status.network; give --network, or --no-network if it has none", c.CAPICluster)
			}
			network = recorded
		}
		c.settings.ClusterAPINames = []string{name, namespace + "-" + name}
		if s.Target.Facts.Name == "" {
			facts["name"] = textFact(name, "--capi-cluster")
		}
	}
	if c.UID != "" {
		facts["uid"] = textFact(strings.ToLower(strings.TrimPrefix(c.UID, "kube_cluster_id_")), "--cluster-uid")
	}
	if network != "" {
		if c.settings.NetworkID, err = findNetwork(s.State, network); err != nil {
			return err
		}
	}
	c.settings.SnapshotCluster, c.facts = s.State.Cluster, facts
	return nil
}
