package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/inventory"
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
  kubectl openstack check -o html > report.html`,
		Args: cobra.NoArgs,
	}
	rules := addRuleFlags(cmd)
	output := addOutput(cmd, "table", "wide", "json", "yaml", "sarif", "junit", "prometheus", "html")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		req := request{options: policy.Options{Rules: rules.rules}, rulesOnly: output.String() != "html"}
		if !req.rulesOnly {
			req.sources = func(engine *policy.Engine) []string { return engine.Sources(inventory.TopologyQueries()...) }
		}
		s, err := app.open(cmd.Context(), req)
		if err != nil {
			return err
		}
		result, err := s.evaluate(cmd.Context())
		if err != nil {
			return err
		}
		if err := s.exportReport(cmd.Context(), result, output.String(), rules); err != nil {
			return err
		}
		return rules.outcome(result)
	}
	return cmd
}

// exportReport adds the formats that only `check` has to those of printReport.
func (s *session) exportReport(ctx context.Context, result *policy.Result, format string, flags *ruleFlags) error {
	export := report.Export{Report: report.New(s.state, result), Rules: s.engine.Rules(), Version: pluginVersion()}
	switch format {
	case "sarif":
		return export.SARIF(s.app.out)
	case "junit":
		return export.JUnit(s.app.out, policy.Severity(flags.failOn.String()))
	case "prometheus":
		return export.Prometheus(s.app.out)
	case "html":
		return s.app.limited(ctx, func(ctx context.Context) error {
			topology, err := inventory.ReadTopology(ctx, inventory.Input{Engine: s.engine, State: s.state, Result: result, Narrowed: len(flags.rules) > 0})
			if err != nil {
				return err
			}
			return export.HTML(s.app.out, topology)
		})
	default:
		return s.printReport(result, format)
	}
}

func (s *session) printReport(result *policy.Result, format string) error {
	document := report.New(s.state, result)
	switch format {
	case "table", "wide":
		return document.Table(s.app.out, s.app.style(format), s.engine.Fixes, s.app.sameFlags()...)
	default:
		return report.Document(s.app.out, format, document)
	}
}

func (a *app) style(format string) report.Style {
	style := report.StyleOf(a.out)
	style.Wide = format == "wide"
	return style
}
