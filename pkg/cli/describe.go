package cli

import (
	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

func newDescribeCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "describe THING",
		Short: "Show one thing from both sides, with its findings",
		Long: `Show one thing from both sides: what it is joined to, how it differs from its siblings, its Warning Events,
and its findings with their causes. It never writes.

THING is node/NAME, service/NAMESPACE/NAME, pvc/NAMESPACE/NAME, pv/NAME, machine/NAMESPACE/NAME or pod/NAMESPACE/NAME.
It can also be an OpenStack object, such as server/NAME or loadbalancer/ID, or a bare name, ID or IP address
that matches one thing.

The exit code is that of check, for the findings of this thing.`,
		Example: `  kubectl openstack describe node/worker-1
  kubectl openstack describe service/default/web -o wide
  kubectl openstack describe 10.0.1.12`,
		Args: takes(1, 2),
		ValidArgsFunction: cobra.FixedCompletions([]string{"node/", "service/", "pvc/", "pv/", "machine/", "pod/"},
			cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace),
	}
	rules := addRuleFlags(cmd)
	output := addOutput(cmd, "table", "wide", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		thing, err := views.ParseThing(args)
		if err != nil {
			return err
		}
		runner, target, err := app.prepare(withViews)
		if err != nil {
			return err
		}
		s, err := runner.OpenOrProject(cmd.Context(), target, pipeline.Request{Rules: policy.Options{Rules: rules.rules}, Sources: pipeline.Everything})
		if err != nil {
			return err
		}
		description, err := s.Describe(cmd.Context(), thing)
		if err != nil {
			return err
		}
		if format := output.String(); format == "json" || format == "yaml" {
			err = report.Document(app.out, format, description)
		} else {
			err = report.Description(app.out, description, app.style(format), s.Engine.Fixes, app.sameFlags()...)
		}
		if err != nil {
			return err
		}
		return exitWith(pipeline.JudgeDescription(description, rules.threshold()))
	}
	return cmd
}
