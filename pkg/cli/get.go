package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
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
	noHeaders := cmd.PersistentFlags().Bool("no-headers", false, "leave out the table's first line")
	cmd.AddCommand(
		listing[views.Node]{
			"nodes", []string{"node", "no"}, "Show Nodes with their servers and ports", views.Nodes, report.NodeCells,
		}.command(app, output, noHeaders),
		listing[views.LoadBalancer]{
			"loadbalancers", []string{"loadbalancer", "lb"}, "Show the project's load balancers with their Services and owners",
			views.LoadBalancers, report.LoadBalancerCells,
		}.command(app, output, noHeaders),
		listing[views.Volume]{
			"volumes", []string{"volume", "pv"}, "Show the project's volumes with their PersistentVolumes and attachments",
			views.Volumes, report.VolumeCells,
		}.command(app, output, noHeaders),
		listing[views.FloatingIP]{
			"floatingips", []string{"floatingip", "fip"}, "Show the project's floating IPs with what each leads to",
			views.FloatingIPs, report.FloatingIPCells,
		}.command(app, output, noHeaders),
	)
	return cmd
}

func (l listing[Row]) command(app *app, output *choice, noHeaders *bool) *cobra.Command {
	return &cobra.Command{
		Use: l.name + " [NAME...]", Aliases: l.aliases, Short: l.short,
		Example:           fmt.Sprintf("  %s get %s -o wide", commandName, l.name),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			runner, target, err := app.prepare(withViews)
			if err != nil {
				return err
			}
			list, err := pipeline.List(cmd.Context(), runner, target, l.view)
			if err == nil && len(args) > 0 {
				err = l.view.Narrow(list, args)
			}
			if err != nil {
				return err
			}
			return l.print(app, list, output.String(), *noHeaders)
		},
	}
}

func (l listing[Row]) print(app *app, list *views.List[Row], format string, noHeaders bool) (err error) {
	switch {
	case format == "json" || format == "yaml":
		err = report.Document(app.out, format, list)
	case len(list.Items) > 0:
		rows := make([][]report.Cell, len(list.Items))
		for i, item := range list.Items {
			rows[i] = l.table(item)
		}
		err = report.Grid(app.out, app.style(format), rows, !noHeaders)
	case len(list.Unknown) == 0:
		app.note("No %s found.", l.name)
	}
	l.noteUnexplained(app, list)
	if list.Elsewhere > 0 {
		app.note("This table leaves out problems with other kinds of object (%d). To see them, run: %s check", list.Elsewhere, commandName)
	}
	if err != nil || len(list.Unknown)+len(list.Skipped) == 0 {
		return err
	}
	if reason := list.Cluster.Unreachable; reason != "" {
		app.note("warning: only OpenStack's side is shown: %s", reason)
		return exitUnproven
	}
	for _, reason := range list.Unknown {
		app.note("warning: %s", reason)
	}
	if len(list.Skipped) > 0 {
		first := list.Skipped[0]
		app.note("warning: there may be more problems, since rules were skipped, such as %s: %s", first.Rule, first.Reason)
	}
	return exitUnproven
}

// noteUnexplained says what the first <unexplained> row shows.
func (l listing[Row]) noteUnexplained(app *app, list *views.List[Row]) {
	for _, row := range list.Items {
		if judged, name := l.view.Judged(row), l.view.Name(row); judged.Checked && judged.Unexplained() {
			app.note("%s: %s, and no rule has found a cause. To see more, run: %s",
				name, judged.Symptoms[0], strings.Join(append([]string{commandName, "describe", shellWord(name)}, app.sameFlags()...), " "))
			return
		}
	}
}
