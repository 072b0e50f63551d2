package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

func newAuditCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "List what clusters made in the project, and which are dead",
		Long: `List every resource in the project that has a controller's or an installer's mark, by the cluster that probably owns it.
Say whether each cluster is alive, dead or unknown, and why, and print the next command. What no cluster claims is listed apart.

It needs no kubeconfig, and never changes anything. It reads the current context and the management cluster if they answer.
More clusters, as with --peer-context or --all-contexts, make it more certain.
The exit code is 3 if a dead cluster has left something.`,
		Example: `  kubectl openstack audit --os-cloud ci
  kubectl openstack audit --peer-context prod -o wide
  kubectl openstack audit --all-contexts -o json`,
		Args: cobra.NoArgs,
	}
	output, fleet := addOutput(cmd, "table", "wide", "json", "yaml"), addFleetFlags(app, cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		clusters, err := fleet.open(ctx, withViews)
		if err != nil {
			return err
		}
		if clusters.alone() {
			clusters.runner.ReadProjectAlone(ctx, &clusters.members[0].Target)
		}
		var projects pipeline.FleetAudit
		read, err := forEach(ctx, clusters, pipeline.AuditRequest(), func(member pipeline.Member, s *pipeline.Session) (any, pipeline.Verdict, error) {
			return nil, pipeline.Clean, projects.Add(ctx, member.Name, s)
		})
		if err != nil {
			return err
		}
		read.noteFailures(app)
		var audits []*views.Audit
		verdict := read.verdict()
		for _, project := range projects.Sorted() {
			for _, one := range read.Clusters {
				if one.err != nil {
					project.Unknown = append(project.Unknown, fmt.Sprintf("the cluster %s could not be read", one.Name))
				}
			}
			app.completeCommands(project.Audit, clusters.peerFlags(project.Clusters)...)
			audits, verdict = append(audits, project.Audit), pipeline.Worst(verdict, pipeline.JudgeAudit(project.Audit))
		}
		return cmp.Or(app.printAudits(output.String(), audits), exitWith(verdict))
	}
	return cmd
}

// peerFlags name the clusters of one project to another command, with the cloud that the config gives for them.
// Only the contexts of a kubeconfig can be named so.
func (f *fleet) peerFlags(clusters []string) (flags []command.Argument) {
	if !f.allContexts && len(f.contexts) == 0 {
		return nil
	}
	if cloud := f.runner.Config().For(clusters[0]).Cloud; cloud != "" && f.app.flags.cluster.Cloud == "" {
		flags = append(flags, command.Option("--os-cloud", cloud))
	}
	for _, name := range clusters {
		flags = append(flags, command.Option("--peer-context", name))
	}
	return flags
}

// completeCommands makes each owner's next command reach the same project, and wait no longer.
// The command for a dead cluster also gets the peer flags, so that it keeps what those clusters use.
func (a *app) completeCommands(audit *views.Audit, peerFlags ...command.Argument) {
	for i, owner := range audit.Owners {
		except, more := slices.Concat(fleetFlagNames, []string{"cluster-name", "csi-cluster-id", "claim"}), []command.Argument(nil)
		switch owner.State {
		case views.Alive:
			except = append(except, "context", "snapshot", "demo")
		case views.Unknown:
			except = append(except, "context", "peer-context", "snapshot", "demo")
		default:
			more = peerFlags
		}
		audit.Owners[i].Next = command.Run{Plugin: append(a.givenFlags(except...), more...)}.Line(owner.Command)
	}
}

// printAudits gives a person one table for each project, and a program one document for all.
func (a *app) printAudits(format string, audits []*views.Audit) error {
	if isDocument(format) && len(audits) > 0 {
		return report.Document(a.out, format, views.JoinAudits(audits))
	}
	for i, audit := range audits {
		if i > 0 {
			_, _ = fmt.Fprintln(a.out)
		}
		if err := report.Audit(a.out, a.style(format), audit); err != nil {
			return err
		}
	}
	return nil
}
