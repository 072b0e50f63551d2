package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/trace"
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
	whatIf := addTerraformFlag(app, cmd)
	output := addOutput(cmd, "table", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		question, err := trace.Parse(args[0], args[1], *protocol, *port)
		if err != nil {
			return err
		}
		request := pipeline.TraceRequest(question)
		if err := whatIf.load(&request); err != nil {
			return err
		}
		s, err := app.read(cmd.Context(), withViews, request)
		if err != nil {
			return err
		}
		if err := s.LookUpPods(cmd.Context(), question); err != nil {
			return err
		}
		s, predicted := whatIf.after(s)
		answer, err := s.Trace(cmd.Context(), question)
		if err != nil {
			return err
		}
		document := report.NewTrace(s.State, answer)
		err = whatIf.print(func() error {
			if format := output.String(); format != "table" {
				return report.Document(app.out, format, document)
			}
			return document.Table(app.out, app.style("table"))
		})
		if err != nil {
			return err
		}
		return exitWith(pipeline.Worst(pipeline.JudgeTrace(answer), predicted))
	}
	return cmd
}
