package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

func newCheckCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Report where the cluster and the cloud disagree",
		Long:  "Read the cluster and the cloud, evaluate the rules, and report what is broken and what to do. It never writes.",
		Example: `  kubectl openstack check
  kubectl openstack check --rule 'routes/*' --fail-on warning
  kubectl openstack check --snapshot prod.json -o json
  kubectl openstack check --all-contexts
  kubectl openstack check -o html > report.html`,
		Args: cobra.NoArgs,
	}
	flags := addCheckFlags(app, cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		needs, request := rulesOnly, pipeline.Request{Rules: policy.Options{Rules: flags.rules}}
		if flags.output.String() == "html" {
			needs, request.Sources = withViews, pipeline.TopologySources
		}
		if err := flags.whatIf.load(&request); err != nil {
			return err
		}
		ctx := cmd.Context()
		clusters, err := flags.fleet.openEvenIfDown(ctx, needs)
		if err != nil {
			return err
		}
		checked, err := forEach(ctx, clusters, request, func(member pipeline.Member, s *pipeline.Session) (checkedCluster, pipeline.Verdict, error) {
			return flags.check(ctx, member, s)
		})
		if err != nil {
			return err
		}
		return flags.print(app, checked)
	}
	return cmd
}

// checkFlags are the flags that `check` and `probe` share.
type checkFlags struct {
	*ruleFlags
	whatIf *whatIfFlags
	fleet  *fleetFlags
	output *choice
}

func addCheckFlags(app *app, cmd *cobra.Command) checkFlags {
	return checkFlags{
		addRuleFlags(cmd), addWhatIfFlags(app, cmd), addFleetFlags(app, cmd),
		addOutput(cmd, "table", "wide", "json", "yaml", "sarif", "junit", "prometheus", "html", "markdown"),
	}
}

func (f checkFlags) check(ctx context.Context, member pipeline.Member, s *pipeline.Session) (c checkedCluster, _ pipeline.Verdict, _ error) {
	s, result, err := f.whatIf.check(ctx, s, member.Name)
	if err != nil {
		return c, pipeline.Failed, err
	}
	c.Report, c.Fixes, c.rules = report.New(s.State, result), pipeline.FixesOf(s.Engine, result), s.Engine.Rules()
	if f.output.String() == "html" {
		c.Topology, err = s.Topology(ctx, result, len(f.rules) > 0)
	}
	return c, pipeline.Judge(result, f.threshold()), err
}

func (f checkFlags) print(app *app, checked *outcomes[checkedCluster]) error {
	settle(f.whatIf, checked, func(c checkedCluster) []policy.Skip { return c.Report.Skipped }, func(c checkedCluster, skips []policy.Skip) { c.Report.SetSkipped(skips) })
	return cmp.Or(app.printReport(checked, f.output.String(), f.threshold()), exitWith(checked.verdict()))
}

// checkedCluster is a row of a fleet's report, with the rules that were chosen to run.
type checkedCluster struct {
	report.FleetCluster
	rules []*policy.Rule
}

func fleetReport(checked *outcomes[checkedCluster]) report.FleetExport {
	export, rows := report.FleetExport{Version: pluginVersion()}, []report.FleetCluster{}
	for _, one := range checked.Clusters {
		row := one.Result.FleetCluster
		row.Name, row.Exit, row.Error = one.Name, int(one.Verdict), one.Error
		if rows = append(rows, row); one.Result.rules != nil {
			export.Rules = one.Result.rules
		}
	}
	export.Fleet = report.NewFleet(rows, checked.Notices...)
	return export
}

// exporter writes a report in every format.
type exporter interface {
	Table(out io.Writer, style report.Style, flags ...string) error
	SARIF(io.Writer) error
	JUnit(io.Writer, policy.Severity) error
	Prometheus(io.Writer) error
	HTML(io.Writer) error
	Markdown(io.Writer) error
}

// onlyCluster is the report of a member that is alone.
type onlyCluster struct {
	report.Export
	row report.FleetCluster
}

func (c onlyCluster) Table(out io.Writer, style report.Style, flags ...string) error {
	return c.Export.Table(out, style, c.row.Fixes, flags...)
}

func (c onlyCluster) HTML(out io.Writer) error { return c.Export.HTML(out, c.row.Topology) }

func (a *app) printReport(checked *outcomes[checkedCluster], format string, failOn policy.Severity) error {
	fleet := fleetReport(checked)
	export, document := exporter(fleet), any(fleet.Fleet)
	if row := fleet.Clusters[0]; checked.alone {
		export, document = onlyCluster{report.Export{Report: row.Report, Rules: fleet.Rules, Version: fleet.Version}, row}, row.Report
	}
	if format == "table" || format == "wide" {
		return export.Table(a.out, a.style(format), a.sameFlags()...)
	}
	checked.noteFailures(a)
	switch format {
	case "sarif":
		return export.SARIF(a.out)
	case "junit":
		return export.JUnit(a.out, failOn)
	case "prometheus":
		return export.Prometheus(a.out)
	case "markdown":
		return export.Markdown(a.out)
	case "html":
		return export.HTML(a.out)
	}
	return report.Document(a.out, format, document)
}
