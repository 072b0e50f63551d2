package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/trace"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

func newTraceCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace FROM TO",
		Short: "Say whether traffic passes, hop by hop",
		Long: `Say whether traffic passes, hop by hop, and name each blocker with the smallest change that clears it.
It reads configuration and sends no packet.

An end is an IP address, node/NAME, pod/NAMESPACE/NAME, service/NAMESPACE/NAME or internet.

Exit codes: 0 delivered; 1 the command failed; 3 blocked; 4 unknown.`,
		Example: `  kubectl openstack trace node/worker-1 node/control-1 --port 6443
  kubectl openstack trace pod/shop/web-0 pod/kube-system/coredns-0 --port 53 --protocol udp
  kubectl openstack trace internet service/default/web`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("trace takes two ends, FROM and TO, and got %d; %s", len(args), trace.Forms)
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions([]string{"node/", "pod/", "service/", "internet"},
			cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace),
	}
	port := cmd.Flags().String("port", "", "the destination port `N` (default: every port, or a Service's own)")
	protocol := cmd.Flags().String("protocol", "", "the protocol `P`: tcp, udp, sctp, icmp or a number (default: tcp, or a Service's own)")
	whatIf, fleet := addTerraformFlag(app, cmd), addFleetFlags(app, cmd)
	output, namespace := addOutput(cmd, "table", "json", "yaml"), addNamespace(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for i, end := range args {
			switch named, err := views.ParseObjectNames([]string{end}, *namespace); {
			case *namespace == "":
			case err != nil:
				return err
			case named[0].Kind != "":
				args[i] = strings.ToLower(named[0].Kind) + "/" + named[0].Name
			}
		}
		question, err := trace.Parse(args[0], args[1], *protocol, *port)
		if err != nil {
			return err
		}
		request := pipeline.TraceRequest(question)
		if err := whatIf.load(&request); err != nil {
			return err
		}
		ctx := cmd.Context()
		clusters, err := fleet.openEvenIfDown(ctx, withViews)
		if err != nil {
			return err
		}
		traces, err := forEach(ctx, clusters, request, func(member pipeline.Member, s *pipeline.Session) (*report.Trace, pipeline.Verdict, error) {
			// Each cluster has pods of its own.
			own := *question
			if err := s.LookUpPods(ctx, &own); err != nil {
				return nil, pipeline.Failed, err
			}
			s, predicted := whatIf.after(s, member.Name)
			answer, err := s.Trace(ctx, &own)
			if err != nil {
				return nil, pipeline.Failed, err
			}
			return report.NewTrace(s.State, answer), pipeline.Worst(pipeline.JudgeTrace(answer), predicted), nil
		})
		if err != nil {
			return err
		}
		whatIf.plan.Conceal(traces)
		return cmp.Or(traces.printPages(app, output.String(), func(one outcome[*report.Trace], out io.Writer, style report.Style) error {
			return one.Result.Table(out, style)
		}), exitWith(traces.verdict()))
	}
	return cmd
}
