package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const cleanupView = "data.views.cleanup.status"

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

// cleanupStatus is what the policies say of the cluster that is to be cleaned up.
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

// Cleanup reads the project, and plans the removal of what a deleted cluster left there.
func (r *Runner) Cleanup(ctx context.Context, target Target, deleted DeletedCluster, options RepairOptions) (*Repair, error) {
	if err := deleted.Validate(target.Facts.Name, target.Claims); err != nil {
		return nil, err
	}
	target.Connect.CAPICluster = deleted.CAPICluster
	c := &cleanup{DeletedCluster: deleted, rules: options.rules(), settings: cleanupSettings{AllOnNetwork: deleted.AllOnNetwork}}
	c.settings.Context = target.ReadProjectAlone()
	s, err := r.Open(ctx, target, Request{
		Rules: policy.Options{Rules: c.rules, Cleanup: c.settings},
		Sources: func(engine *policy.Engine) []string {
			return slices.Concat(planSources(engine), engine.Sources(cleanupView), identifySources)
		},
	})
	if err != nil {
		return nil, err
	}
	options.Plan.Command, options.Plan.Allow = "cleanup", append(slices.Clone(options.Plan.Allow), verbs.Delete)
	return s.repair(ctx, options, c)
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
