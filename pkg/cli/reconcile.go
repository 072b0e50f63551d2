package cli

import (
	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
)

func newReconcileCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reconcile",
		Short: "Plan the repairs, and with --apply make them",
		Long: `Plan the actions that repair what check finds, and prove on a copy what they fix.
With --apply, run them, record each in a journal, and check again. Nothing prompts.

An action that needs a gate runs only if --allow names it:
  disruptive      may cut traffic, undo a restriction, open to everyone, or edit a Kubernetes object
  delete          deletes a load balancer, port or security group
  release-ips     gives up a floating IP
  delete-volumes  destroys data`,
		Example: `  kubectl openstack reconcile
  kubectl openstack reconcile --apply --rule 'routes/*'
  kubectl openstack reconcile --allow disruptive --out plan.json
  kubectl openstack reconcile --allow disruptive --apply --plan plan.json`,
		Args: cobra.NoArgs,
	}
	flags, fleet := addRepairFlags(cmd), addFleetFlags(app, cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if fleet.given() {
			return fleet.reconcile(cmd.Context(), flags)
		}
		return app.repair(cmd.Context(), flags, rulesOnly, func(runner *pipeline.Runner, target pipeline.Target, options pipeline.RepairOptions) (*pipeline.Repair, error) {
			return runner.Reconcile(cmd.Context(), target, options)
		})
	}
	return cmd
}
