package cli

import (
	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
)

func newCleanupCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cleanup (--cluster-name NAME (--network NAME|ID | --no-network) | --capi-cluster NAMESPACE/NAME)",
		Short: "Remove what a deleted cluster left behind",
		Long: `Plan the removal of what a deleted cluster is proven to have left: its load balancers, dead routes, security groups
and unbound ports. List whatever else will block the deletion of its network. With --apply, run the plan.

Floating IPs also need --allow release-ips. Volumes need --csi-cluster-id and --allow delete-volumes.
A resource that only its name links to the cluster needs --claim ID.
The current context, and any context that is named like the cluster, is read if it answers. Whatever it uses is kept.
While the cluster looks alive, the plan is only a preview. No server, network, subnet or router is ever deleted.`,
		Example: `  kubectl openstack cleanup --cluster-name prod --network prod
  kubectl openstack cleanup --cluster-name prod --network prod --allow release-ips --apply
  kubectl openstack cleanup --cluster-name prod --no-network
  kubectl openstack cleanup --capi-cluster tenants/prod --management-context management`,
		Args: cobra.NoArgs,
	}
	repairing := addRepairFlags(cmd)
	var deleted pipeline.DeletedCluster
	flags := cmd.Flags()
	flags.StringVar(&deleted.Network, "network", "", "the `NAME` or ID of the network that the cluster's nodes were on")
	flags.BoolVar(&deleted.NetworkGone, "no-network", false, "the cluster's network is already deleted, so look only for its groups, addresses and volumes")
	flags.StringVar(&deleted.UID, "cluster-uid", "", "the `UID` that the cluster's kube-system namespace had; needed for load balancers that are tagged with it")
	flags.StringVar(&deleted.CAPICluster, "capi-cluster", "", "take the name and the network from the Cluster API cluster `NAMESPACE/NAME`")
	flags.BoolVar(&deleted.AllOnNetwork, "all-on-network", false, "take every load balancer with its VIP on the network, unless another running cluster uses it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := deleted.Validate(app.flags.cluster.Name, app.flags.claims); err != nil {
			return err
		}
		options, err := app.repairOptions(repairing)
		if err == nil {
			options.Plan.Reviewed, err = app.readPlan(repairing.plan)
		}
		if err != nil {
			return err
		}
		runner, target, err := app.prepare(withViews)
		if err != nil {
			return err
		}
		repair, err := runner.Cleanup(cmd.Context(), target, deleted, options)
		if err != nil {
			return err
		}
		return repairRun{app.fleetOfOne(runner, target), repair.AsFleet(), repairing}.finish(cmd.Context())
	}
	return cmd
}
