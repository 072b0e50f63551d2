package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const cleanupView = "data.views.cleanup"

// cleanupSettings is data.user.cleanup.
type cleanupSettings struct {
	projectSettings
	NetworkID       string   `json:"network_id"`
	AllOnNetwork    bool     `json:"all_on_network"`
	ClusterAPINames []string `json:"cluster_api_names,omitempty"`
	// FirstState is the cluster's state in the first read, whose evidence an apply removes.
	FirstState string `json:"first_state,omitempty"`
}

// cleanupStatus is what the policies say of the cluster that is to be cleaned up.
type cleanupStatus struct {
	State string   `json:"state"`
	Names []string `json:"names"`
	// Alive says why the cluster seems to exist still. Preview and PreviewContexts are what deleting it would take away.
	Alive           string         `json:"alive"`
	Preview         []snapshot.Ref `json:"preview"`
	PreviewContexts []string       `json:"preview_contexts"`
}

// cleanup is what a Repair knows about the deleted cluster.
type cleanup struct {
	DeletedCluster
	rules    []string
	facts    map[string]policy.Fact
	settings cleanupSettings
}

// Cleanup reads the project, and plans the removal of what a deleted cluster left there.
func (r *Runner) Cleanup(ctx context.Context, target Target, deleted DeletedCluster, options RepairOptions) (*Repair, error) {
	if err := deleted.Validate(target.Facts.Name, target.Claims); err != nil {
		return nil, err
	}
	target.Connect.CAPICluster = deleted.CAPICluster
	r.ReadProjectAlone(ctx, &target)
	c := &cleanup{DeletedCluster: deleted, rules: options.rules(), settings: cleanupSettings{AllOnNetwork: deleted.AllOnNetwork}}
	request := Request{
		Rules: policy.Options{Rules: c.rules, Cleanup: c.settings},
		Sources: func(engine *policy.Engine) []string {
			return slices.Concat(planSources(engine), engine.Sources(cleanupView), identifySources)
		},
	}
	s, err := r.Open(ctx, target, request)
	if err != nil {
		return nil, err
	}
	names, err := c.identify(ctx, s)
	if err != nil {
		return nil, err
	}
	if s, err = s.withNamesakes(ctx, names, request); err != nil {
		return nil, err
	}
	c.settings.projectSettings = s.projectSettings()
	options.Plan.Command, options.Plan.Allow = "cleanup", append(slices.Clone(options.Plan.Allow), verbs.Delete)
	return s.repair(ctx, options, c)
}

// LastSteps returns what finishes a teardown after its plan, as lines of sentences and commands. There are none after reconcile.
func (r *Repair) LastSteps(ctx context.Context, applied bool) (string, error) {
	if r.cleanup == nil || r.Refusal != "" {
		return "", nil
	}
	s := r.With(r.Plan.Predicted)
	if applied {
		s.State = r.State
	}
	if err := r.cleanup.setEngine(s); err != nil {
		return "", err
	}
	var steps command.Advice
	if err := s.Query(ctx, cleanupView+".last_steps", nil, &steps); err != nil {
		return "", fmt.Errorf("cannot tell what is left of the cluster: %w", err)
	}
	text, _ := s.Engine.Run().Advise(steps)
	return text, nil
}

// blocksNetwork is for the leftovers that leftovers/network-blocker leaves to the plan. One whose removal is held is still in the way.
func (r *Repair) blocksNetwork(finding policy.Finding) bool {
	return finding.Waiver == nil && finding.Severity != policy.Info &&
		slices.ContainsFunc(r.Engine.Rules(), func(rule *policy.Rule) bool { return rule.BlocksNetwork && rule.Name == finding.Rule })
}

// setEngine leaves out the config's facts, which describe a live cluster. Its CSI cluster ID would hand that cluster's volumes to this one.
func (c *cleanup) setEngine(s *Session) (err error) {
	s.Engine, err = s.Engine.With(s.Target.EngineOptions(policy.Options{Rules: c.rules, Cleanup: c.settings, Cluster: c.facts}, config.Cluster{}))
	return err
}

// adapt turns a snapshot that was just read into the deleted cluster's view of the project.
// It returns the reason why the cluster looks alive, if it does.
func (c *cleanup) adapt(ctx context.Context, s *Session) (alive string, err error) {
	if err := c.setEngine(s); err != nil {
		return "", err
	}
	s.State = withoutCluster(s.State)
	var status cleanupStatus
	if err := s.Query(ctx, cleanupView+".status", nil, &status); err != nil {
		return "", fmt.Errorf("cannot tell whether the cluster is still alive: %w", err)
	}
	if c.settings.FirstState == "" {
		c.settings.FirstState, c.settings.ClusterAPINames = status.State, status.Names
		s.State = status.preview(s.State)
	}
	return status.Alive, nil
}

// preview returns the project as it would be once a live cluster is deleted.
func (status cleanupStatus) preview(state *snapshot.Snapshot) *snapshot.Snapshot {
	state = state.Clone()
	for _, ref := range status.Preview {
		state.Remove(ref)
	}
	state.Peers = slices.DeleteFunc(slices.Clone(state.Peers), func(peer snapshot.Peer) bool {
		return slices.Contains(status.PreviewContexts, peer.Cluster.Context)
	})
	return state
}
