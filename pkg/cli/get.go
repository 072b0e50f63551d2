package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

// listing is one subcommand of `get`.
type listing[Row any] struct {
	name    string
	aliases []string
	short   string
	view    views.View[Row]
	table   func(Row) []report.Cell
}

type getFlags struct {
	*fleetFlags
	output    *choice
	noHeaders bool
	namespace *string
}

func newGetCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get nodes|loadbalancers|volumes|floatingips [NAME...]",
		Short: "Show Kubernetes and OpenStack side by side",
		Long: `Show Kubernetes and OpenStack side by side, with the errors and warnings about each row.

What could not be read shows as <unknown>, and the exit code is then 4. Problems do not change the exit code.
If no cluster answers, the table shows what OpenStack alone knows.`,
		Example: `  kubectl openstack get nodes
  kubectl openstack get loadbalancers -o wide
  kubectl openstack get volumes -o json
  kubectl openstack get loadbalancers default/web
  kubectl openstack get floatingips`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			var known []string
			for _, sub := range cmd.Commands() {
				known = append(known, sub.Name())
			}
			advice := "use one of: " + strings.Join(known, ", ")
			if len(args) == 0 {
				return fmt.Errorf("say what to get; %s", advice)
			}
			return fmt.Errorf("cannot get %q; %s", args[0], names.Suggest(args[0], known, advice))
		},
	}
	output := &choice{allowed: []string{"table", "wide", "json", "yaml"}}
	cmd.PersistentFlags().VarP(output, "output", "o", "output format: "+strings.Join(output.allowed, ", "))
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(output.allowed, cobra.ShellCompDirectiveNoFileComp))
	flags := &getFlags{fleetFlags: addFleetFlagsTo(app, cmd, cmd.PersistentFlags()), output: output, namespace: addNamespace(cmd.PersistentFlags())}
	// Every namespace is the default.
	cmd.PersistentFlags().BoolP("all-namespaces", "A", true, "")
	cmd.PersistentFlags().Lookup("all-namespaces").Hidden = true
	cmd.PersistentFlags().BoolVar(&flags.noHeaders, "no-headers", false, "leave out the table's first line")
	cmd.AddCommand(
		listing[views.Node]{
			"nodes", []string{"node", "no"}, "Show Nodes with their servers and ports", views.Nodes, report.NodeCells,
		}.command(flags),
		listing[views.LoadBalancer]{
			"loadbalancers", []string{"loadbalancer", "lb", "services", "service", "svc"}, "Show the project's load balancers with their Services and owners",
			views.LoadBalancers, report.LoadBalancerCells,
		}.command(flags),
		listing[views.Volume]{
			"volumes", []string{"volume", "pv", "persistentvolumes", "pvc", "persistentvolumeclaims"}, "Show the project's volumes with their PersistentVolumes and attachments",
			views.Volumes, report.VolumeCells,
		}.command(flags),
		listing[views.FloatingIP]{
			"floatingips", []string{"floatingip", "fip"}, "Show the project's floating IPs with what each leads to",
			views.FloatingIPs, report.FloatingIPCells,
		}.command(flags),
	)
	return cmd
}

func (l listing[Row]) command(flags *getFlags) *cobra.Command {
	return &cobra.Command{
		Use: l.name + " [NAME...]", Aliases: l.aliases, Short: l.short,
		Example:           fmt.Sprintf("  %s get %s -o wide", commandName, l.name),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return l.run(cmd.Context(), flags, args) },
	}
}

func (l listing[Row]) run(ctx context.Context, flags *getFlags, wanted []string) error {
	clusters, err := flags.openEvenIfDown(ctx, withViews)
	if err != nil {
		return err
	}
	all, err := forEach(ctx, clusters, pipeline.ListRequest(l.view), func(_ pipeline.Member, s *pipeline.Session) (*views.List[Row], pipeline.Verdict, error) {
		list, err := pipeline.List(ctx, s, l.view)
		if err == nil && len(list.Unknown)+len(list.Skipped) > 0 {
			return list, pipeline.Unproven, nil
		}
		return list, pipeline.Clean, err
	})
	if err != nil {
		return err
	}
	app, read := flags.app, all.succeeded()
	defer all.noteLeftOut(app)
	var lists []*views.List[Row]
	isWhole := len(read) == len(all.Clusters)
	for _, one := range read {
		l.view.KeepNamespace(one.Result, *flags.namespace)
		lists, isWhole = append(lists, one.Result), isWhole && len(one.Result.Unknown) == 0
	}
	if len(wanted) > 0 {
		if err := l.view.Narrow(lists, wanted); err != nil {
			return err
		}
	}
	err = app.print(flags.output.String(), all.document(), func(out io.Writer, style report.Style) error {
		rows := l.rows(read)
		if len(rows) == 0 && isWhole {
			app.note("No %s found.", l.name)
		}
		return report.Grid(out, style, rows, !flags.noHeaders)
	})
	for _, one := range read {
		l.noteGaps(clusters, one.Name, one.Result)
	}
	return cmp.Or(err, exitWith(all.verdict()))
}

// rows shows an object of a fleet's project under each cluster that has to do with it, or else once, under no cluster.
func (l listing[Row]) rows(read []outcome[*views.List[Row]]) (rows [][]report.Cell) {
	shown := map[string]bool{}
	for _, ofCluster := range []bool{true, false} {
		for _, one := range read {
			for _, item := range one.Result.Items {
				switch id, concerns := l.view.InProject(item); {
				case one.Name == "" && ofCluster:
					rows = append(rows, l.table(item))
				case one.Name == "":
				case concerns && ofCluster:
					rows, shown[id] = append(rows, append([]report.Cell{report.ClusterCell(one.Name)}, l.table(item)...)), true
				case !ofCluster && !shown[id]:
					rows, shown[id] = append(rows, append([]report.Cell{report.ClusterCell("")}, l.table(item)...)), true
				}
			}
		}
	}
	return rows
}

// noteGaps says what the table does not show of one member.
func (l listing[Row]) noteGaps(clusters *fleet, member string, list *views.List[Row]) {
	app, where := clusters.app, in(member)
	next := func(c command.Command) string { return clusters.runOf(member).Line(c) }
	for _, row := range list.Items {
		if judged, name := l.view.Judged(row), l.view.Name(row); judged.Checked && judged.Unexplained() {
			app.note("%s: %s, and no rule has found a cause. To see more, run: %s", name, judged.Symptoms[0], next(command.Plugin("describe").On(name)))
			break
		}
	}
	if list.Elsewhere > 0 {
		app.note("This table leaves out problems with other kinds of object (%d). To see them, run: %s", list.Elsewhere, next(command.Plugin("check")))
	}
	if reason := list.Cluster.Unreachable; reason != "" {
		app.note("warning: %sonly OpenStack's side is shown: %s", where, reason)
		return
	}
	for _, reason := range list.Unknown {
		app.note("warning: %s%s", where, reason)
	}
	if len(list.Skipped) > 0 {
		first := list.Skipped[0]
		app.note("warning: %sthere may be more problems, since rules were skipped, such as %s: %s", where, first.Rule, first.Reason)
	}
}
