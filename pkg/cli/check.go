package cli

import (
	"github.com/spf13/cobra"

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
  kubectl openstack check --snapshot prod.json -o json`,
		Args: cobra.NoArgs,
	}
	rules := addRuleFlags(cmd)
	output := addOutput(cmd, "table", "wide", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := app.open(cmd.Context(), request{options: policy.Options{Rules: rules.rules}})
		if err != nil {
			return err
		}
		result, err := s.evaluate(cmd.Context())
		if err != nil {
			return err
		}
		if err := s.printReport(result, output.String()); err != nil {
			return err
		}
		return rules.outcome(result)
	}
	return cmd
}

func (s *session) printReport(result *policy.Result, format string) error {
	document := report.New(s.state, result)
	switch format {
	case "table", "wide":
		return document.Table(s.app.out, s.app.style(format), s.engine.Fixes)
	default:
		return report.Document(s.app.out, format, document)
	}
}

func (a *app) style(format string) report.Style {
	style := report.StyleOf(a.out)
	style.Wide = format == "wide"
	return style
}
