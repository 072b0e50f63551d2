package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/teardown"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const cleanupView = "data.views.cleanup.status"

// cleanupTarget is data.user.cleanup.
type cleanupTarget struct {
	NetworkID       string           `json:"network_id"`
	AllOnNetwork    bool             `json:"all_on_network"`
	ClusterAPINames []string         `json:"cluster_api_names,omitempty"`
	SnapshotCluster snapshot.Cluster `json:"snapshot_cluster"`
}

// cleanupStatus is cleanupView.
type cleanupStatus struct {
	// Alive says why the cluster seems to exist still, and Preview what deleting it would take away.
	Alive   string         `json:"alive"`
	Preview []snapshot.Ref `json:"preview"`
	// OwnSnapshot says that a saved snapshot, whose cluster is the last peer, was taken in this very cluster.
	OwnSnapshot bool `json:"own_snapshot"`
	Interfaces  []struct {
		Router string `json:"router"`
		Subnet string `json:"subnet"`
	} `json:"interfaces"`
}

// cleanup is one run of the command.
type cleanup struct {
	flags                     *repairFlags
	network, uid, capiCluster string
	target                    cleanupTarget
	status                    cleanupStatus
}

func newCleanupCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cleanup (--cluster-name NAME --network NAME|ID | --capi-cluster NAMESPACE/NAME)",
		Short: "Remove what a deleted cluster left behind",
		Long: `Plan the removal of what a deleted cluster provably left: its load balancers, dead routes, lb-sg- groups and
unbound ports. List whatever else will block the network's deletion, and whose it is. With --apply, run the plan.

Floating IPs also need --allow release-ips, and volumes --csi-cluster-id and --allow delete-volumes.
While the cluster looks alive the plan is only a preview. No server, network, subnet or router is ever deleted.`,
		Example: `  kubectl openstack cleanup --cluster-name prod --network prod
  kubectl openstack cleanup --cluster-name prod --network prod --allow release-ips --apply
  kubectl openstack cleanup --capi-cluster tenants/prod --management-context management`,
		Args: cobra.NoArgs,
	}
	c := &cleanup{flags: addRepairFlags(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&c.network, "network", "", "the `NAME` or ID of the network that the cluster's nodes were on")
	flags.StringVar(&c.uid, "cluster-uid", "", "the `UID` that the cluster's kube-system namespace had; needed for load balancers that are tagged with it")
	flags.StringVar(&c.capiCluster, "capi-cluster", "", "take the name and the network from the Cluster API cluster `NAMESPACE/NAME`")
	flags.BoolVar(&c.target.AllOnNetwork, "all-on-network", false, "take every load balancer with its VIP on the network, unless another live cluster claims it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := c.validate(app.flags.cluster.Name); err != nil {
			return err
		}
		return app.repair(cmd.Context(), c.flags, repairJob{
			command: cmd.Name(), implied: []string{verbs.Delete},
			request: request{
				cloudOnly: true, capiCluster: c.capiCluster, options: policy.Options{Cleanup: c.target},
				sources: func(engine *policy.Engine) []string {
					return slices.Concat(engine.Sources(cleanupView), teardown.Sources)
				},
			},
			adapt:   c.adapt,
			refusal: func(context.Context, *session) (string, error) { return c.status.Alive, nil },
			closing: c.nextSteps, unfinished: blocksNetwork,
		})
	}
	return cmd
}

// blocksNetwork is for the leftovers that leftovers/network-blocker leaves to the plan. One whose removal is held is still in the way.
func blocksNetwork(finding policy.Finding) bool {
	return finding.Waiver == nil && finding.Severity != policy.Info &&
		slices.Contains([]string{"loadbalancers/orphaned", "routes/stale-route", "leftovers/port"}, finding.Rule)
}

func (c *cleanup) validate(clusterName string) error {
	namespace, name, _ := strings.Cut(c.capiCluster, "/")
	switch {
	case c.capiCluster != "" && (namespace == "" || name == "" || strings.Contains(name, "/")):
		return fmt.Errorf("--capi-cluster %q is not NAMESPACE/NAME; see: kubectl get clusters --all-namespaces", c.capiCluster)
	case c.capiCluster == "" && (clusterName == "" || c.network == ""):
		return errors.New("a name alone proves nothing: give both --cluster-name NAME and --network NAME|ID, or give --capi-cluster NAMESPACE/NAME")
	}
	return nil
}

// adapt turns a snapshot that was just read into the deleted cluster's view of the project.
func (c *cleanup) adapt(ctx context.Context, s *session) error {
	first := c.target.NetworkID == ""
	if first {
		if err := c.identify(s); err != nil {
			return err
		}
	}
	s.state = teardown.WithoutCluster(s.state, c.capiCluster != "")
	err := s.app.limited(ctx, func(ctx context.Context) error { return s.engine.Query(ctx, s.state, cleanupView, nil, &c.status) })
	if err != nil {
		return fmt.Errorf("cannot tell whether the cluster is still alive: %w", err)
	}
	if first && c.status.Alive != "" {
		s.state = s.state.Clone()
		for _, ref := range c.status.Preview {
			s.state.Remove(ref)
		}
		if c.status.OwnSnapshot {
			s.state.Peers = s.state.Peers[:len(s.state.Peers)-1]
		}
	}
	return nil
}

// identify finds the cluster's name and network, and gives the session an engine that knows them.
func (c *cleanup) identify(s *session) (err error) {
	facts, network := map[string]policy.Fact{}, c.network
	if c.capiCluster != "" {
		namespace, given, _ := strings.Cut(c.capiCluster, "/")
		name, recorded, err := teardown.FindClusterAPI(s.state, namespace, given)
		if err != nil {
			return err
		}
		if network = cmp.Or(network, recorded); network == "" {
			return fmt.Errorf("the OpenStackCluster of %s has no status.network; give --network", c.capiCluster)
		}
		c.target.ClusterAPINames = []string{name, namespace + "-" + name}
		if s.app.flags.cluster.Name == "" {
			facts["name"] = textFact(name, "--capi-cluster")
		}
	}
	if c.uid != "" {
		facts["uid"] = textFact(strings.ToLower(strings.TrimPrefix(c.uid, "kube_cluster_id_")), "--cluster-uid")
	}
	if c.target.NetworkID, err = teardown.FindNetwork(s.state, network); err != nil {
		return err
	}
	c.target.SnapshotCluster = s.state.Cluster
	// The config's facts describe a live cluster. Its CSI cluster ID would hand that one's volumes to this one.
	options := s.app.engineOptions(policy.Options{Rules: c.flags.rules, Cleanup: c.target, Cluster: facts}, config.Cluster{})
	s.engine, err = s.engine.With(options)
	return err
}

func textFact(value, origin string) policy.Fact {
	text, _ := json.Marshal(value) //nolint:errchkjson // a string always encodes
	return policy.Fact{Value: text, Origin: origin}
}

func (c *cleanup) nextSteps() []string {
	if c.status.Alive != "" {
		return nil
	}
	steps := []string{"Once the leftovers and blockers are gone, delete the network with:"}
	for _, link := range c.status.Interfaces {
		steps = append(steps, "  openstack router remove subnet "+shellWord(link.Router)+" "+shellWord(link.Subnet))
	}
	return append(steps, "  openstack network delete "+shellWord(c.target.NetworkID))
}
