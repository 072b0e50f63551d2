package cli

import (
	"cmp"
	"errors"
	"io"
	"strings"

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
that matches one thing. kubectl's spellings work too, such as svc/web -n shop.

The exit code is that of check, for the findings of this thing.`,
		Example: `  kubectl openstack describe node/worker-1
  kubectl openstack describe svc/web -n default -o wide
  kubectl openstack describe 10.0.1.12`,
		Args:              takes(1, 2),
		ValidArgsFunction: completeObjects,
	}
	rules, fleet := addRuleFlags(cmd), addFleetFlags(app, cmd)
	output, namespace := addOutput(cmd, "table", "wide", "json", "yaml"), addNamespace(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		wanted, err := views.ParseObjectNames(args, *namespace)
		if err != nil {
			return err
		}
		if len(wanted) > 1 && strings.Contains(args[0], "/") {
			return errors.New("describe takes one object; run it once for each")
		} else if len(wanted) > 1 {
			return views.UnknownKind(args[0])
		}
		ctx := cmd.Context()
		clusters, err := fleet.openEvenIfDown(ctx, withViews)
		if err != nil {
			return err
		}
		request := pipeline.Request{Rules: policy.Options{Rules: rules.rules}, Sources: pipeline.Everything, OrProject: true}
		pages, err := forEach(ctx, clusters, request, func(_ pipeline.Member, s *pipeline.Session) (*describedObject, pipeline.Verdict, error) {
			page, err := s.Describe(ctx, wanted[0], len(rules.rules) > 0)
			if err != nil {
				return nil, pipeline.Failed, err
			}
			fixes := pipeline.FixesOf(s.Engine, &policy.Result{Findings: page.Findings})
			return &describedObject{page, fixes, repairWords(s.Engine, rules.rules)}, pipeline.JudgeDescription(page, rules.threshold()), nil
		})
		if err == nil {
			err = keepWhereFound(pages)
		}
		if err != nil {
			return err
		}
		return cmp.Or(pages.printPages(app, output.String(), func(one outcome[*describedObject], out io.Writer, style report.Style) error {
			return report.Description(out, one.Result.Description, style, one.Result.fixes, one.Result.repair...)
		}), exitWith(pages.verdict()))
	}
	return cmd
}

type describedObject struct {
	*views.Description
	fixes  func(policy.Finding) bool
	repair []string
}
