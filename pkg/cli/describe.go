package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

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
	rules, fleet := addRuleFlags(cmd), addFleetFlags(app, cmd)
	output := addOutput(cmd, "table", "wide", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		wanted, err := views.ParseObjectName(args)
		if err != nil {
			return err
		}
		ctx := cmd.Context()
		clusters, err := fleet.open(ctx, withViews)
		if err != nil {
			return err
		}
		request := pipeline.Request{Rules: policy.Options{Rules: rules.rules}, Sources: pipeline.Everything, OrProject: true}
		pages, err := forEach(ctx, clusters, request, func(_ pipeline.Member, s *pipeline.Session) (*describedObject, pipeline.Verdict, error) {
			page, err := s.Describe(ctx, wanted)
			if err != nil {
				return nil, pipeline.Failed, err
			}
			return &describedObject{page, pipeline.FixesOf(s.Engine, &policy.Result{Findings: page.Findings})}, pipeline.JudgeDescription(page, rules.threshold()), nil
		})
		if err == nil {
			err = keepWhereFound(pages)
		}
		if err != nil {
			return err
		}
		return cmp.Or(pages.printPages(app, output.String(), func(one outcome[*describedObject], out io.Writer, style report.Style) error {
			return report.Description(out, one.Result.Description, style, one.Result.fixes, clusters.flagsOf(one.Name)...)
		}), exitWith(pages.verdict()))
	}
	return cmd
}

type describedObject struct {
	*views.Description
	fixes func(policy.Finding) bool
}

// keepWhereFound leaves out the members that certainly lack the object. It is an error if all of them do.
func keepWhereFound[T any](all *outcomes[T]) error {
	first := all.Clusters[0]
	all.Clusters = slices.DeleteFunc(all.Clusters, func(one outcome[T]) bool {
		missing, ok := errors.AsType[*views.NotFoundError](one.err)
		return ok && !missing.Unsure
	})
	if len(all.Clusters) == 0 {
		return fmt.Errorf("no cluster of the fleet has this object; %s%w", in(first.Name), first.err)
	}
	return nil
}
