package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

func newAuditCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "List what clusters made in the project, and which of those clusters are dead",
		Long: `List every resource in the project that has a controller's or an installer's mark, by the cluster that probably owns it.
Say whether each cluster is alive, dead or unknown, and why, and print the next command. What no cluster claims is listed apart.

It needs no kubeconfig, and never changes anything. Clusters that you name, as with --context or --peer-context, make it more certain.
The exit code is 3 if a dead cluster has left something.`,
		Example: `  kubectl openstack audit --os-cloud ci
  kubectl openstack audit --peer-context prod -o wide
  kubectl openstack audit -o json`,
		Args: cobra.NoArgs,
	}
	output := addOutput(cmd, "table", "wide", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		runner, target, err := app.prepare(withViews)
		if err != nil {
			return err
		}
		audit, err := runner.Audit(cmd.Context(), target)
		if err != nil {
			return err
		}
		if err := app.printAudit(audit, output.String()); err != nil {
			return err
		}
		return exitWith(pipeline.JudgeAudit(audit))
	}
	return cmd
}

func (a *app) printAudit(audit *views.Audit, format string) error {
	// The next command must reach the same project, keep the same peers' resources, and wait no longer.
	for i, owner := range audit.Owners {
		except := []string{"cluster-name", "csi-cluster-id", "claim"}
		if owner.State == views.Alive {
			except = append(except, "context", "snapshot", "demo")
		} else if owner.State == views.Unknown {
			except = append(except, "context", "peer-context", "snapshot", "demo")
		}
		audit.Owners[i].Next = strings.Join(append([]string{owner.Next}, a.sameFlags(except...)...), " ")
	}
	if format == "json" || format == "yaml" {
		return report.Document(a.out, format, audit)
	}
	return report.Audit(a.out, a.style(format), audit)
}
