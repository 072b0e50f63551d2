package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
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
		options, err := app.repairOptions(flags)
		if err != nil {
			return err
		}
		if flags.plan == "-" && fleet.given() {
			return errors.New("for a fleet, --plan is the directory that --out wrote, and cannot be standard input")
		}
		clusters, err := fleet.open(cmd.Context(), rulesOnly)
		if err != nil {
			return err
		}
		reviewed := func(member pipeline.Member) (*plan.Plan, error) {
			return app.readPlan(fileOf(flags.plan, member.Name, ".json"))
		}
		stop := clusters.showProgress()
		repairs, err := clusters.runner.ReconcileFleet(cmd.Context(), clusters.members, options, reviewed, func() { app.progress.count("cluster") })
		if stop(); err != nil {
			return err
		}
		return repairRun{clusters, repairs, flags}.finish(cmd.Context())
	}
	return cmd
}
