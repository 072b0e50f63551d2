package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/lasting"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
)

func newReconcileCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reconcile [THING...]",
		Short: "Plan the repairs, and with --apply make them",
		Long: `Plan the actions that repair what check finds, and prove on a copy what they fix.
With --apply, run them, record each in a journal, and check again. Nothing prompts.

With a THING, written as for describe, repair only what describe shows: its findings and their causes.
The exit code is then that of those findings.

-o terraform and -o patch print the lasting fix as code, in place of the plan. It obeys the same gates.

An action that needs a gate runs only if --allow names it:
  disruptive      may cut traffic, undo a restriction, open to everyone, or edit a Kubernetes object
  delete          deletes a load balancer, port or security group
  release-ips     gives up a floating IP
  delete-volumes  destroys data`,
		Example: `  kubectl openstack reconcile
  kubectl openstack reconcile node/worker-1 --apply
  kubectl openstack reconcile --apply --rule 'routes/*'
  kubectl openstack reconcile -o terraform
  kubectl openstack reconcile --allow disruptive --out plan.json
  kubectl openstack reconcile --allow disruptive --apply --plan plan.json`,
		ValidArgsFunction: completeObjects,
	}
	flags, fleet, namespace := addRepairFlags(cmd, lasting.Terraform, lasting.Patch), addFleetFlags(app, cmd), addNamespace(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := app.repairOptions(flags)
		if err == nil {
			options.Objects, err = views.ParseObjectNames(args, *namespace)
		}
		needs, format := withViews, flags.output.String()
		switch {
		case err != nil:
			return err
		case lasting.IsFormat(format) && flags.apply:
			return fmt.Errorf("-o %s prints code for you to apply; leave out --apply", format)
		case lasting.IsFormat(format) && fleet.given():
			return fmt.Errorf("-o %s prints the code of one cluster; in place of a fleet, give --context or --capi-cluster", format)
		case flags.plan == "-" && fleet.given():
			return errors.New("for a fleet, --plan is the directory that --out wrote, and cannot be standard input")
		case len(options.Objects) > 1 && fleet.given():
			return errors.New("for a fleet, reconcile takes one object; run it once for each, or give --context")
		case len(args) == 0 && cmd.Flags().Changed("namespace"):
			return errors.New("-n only says where a named object is, and would not limit the repair; name the objects, as in: reconcile svc/web -n shop")
		case len(args) == 0 && !lasting.IsFormat(format):
			needs = rulesOnly
		}
		clusters, err := fleet.open(cmd.Context(), needs)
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
