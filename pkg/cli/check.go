package cli

import (
	"context"
	"errors"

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
	rules, whatIf, fleet := addRuleFlags(cmd), addWhatIfFlags(app, cmd), addFleetFlags(app, cmd)
	output := addOutput(cmd, "table", "wide", "json", "yaml", "sarif", "junit", "prometheus", "html")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		needs, request := rulesOnly, pipeline.Request{Rules: policy.Options{Rules: rules.rules}}
		if output.String() == "html" {
			needs, request.Sources = withViews, pipeline.TopologySources
		}
		if fleet.given() && whatIf.given() {
			return errors.New("--baseline, --terraform-plan and --add-nodes work on one cluster at a time; give --context or a snapshot file in place of a fleet")
		}
		if fleet.given() {
			return fleet.check(cmd.Context(), needs, request, output.String(), rules)
		}
		if err := whatIf.load(&request); err != nil {
			return err
		}
		s, err := app.read(cmd.Context(), needs, request)
		if err != nil {
			return err
		}
		s, result, err := whatIf.check(cmd.Context(), s)
		if err != nil {
			return err
		}
		if err := whatIf.print(func() error { return app.printReport(cmd.Context(), s, result, output.String(), rules) }); err != nil {
			return err
		}
		return exitWith(pipeline.Judge(result, rules.threshold()))
	}
	return cmd
}

func (a *app) printReport(ctx context.Context, s *pipeline.Session, result *policy.Result, format string, flags *ruleFlags) error {
	export := report.Export{Report: report.New(s.State, result), Rules: s.Engine.Rules(), Version: pluginVersion()}
	switch format {
	case "table", "wide":
		return export.Table(a.out, a.style(format), s.Engine.Fixes, a.sameFlags()...)
	case "sarif":
		return export.SARIF(a.out)
	case "junit":
		return export.JUnit(a.out, flags.threshold())
	case "prometheus":
		return export.Prometheus(a.out)
	case "html":
		topology, err := s.Topology(ctx, result, len(flags.rules) > 0)
		if err != nil {
			return err
		}
		return export.HTML(a.out, topology)
	default:
		return report.Document(a.out, format, export.Report)
	}
}

func (a *app) style(format string) report.Style {
	style := report.StyleOf(a.out)
	style.Wide = format == "wide"
	return style
}
