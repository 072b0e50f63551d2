package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

type ruleList struct {
	APIVersion string         `json:"apiVersion"`
	Kind       string         `json:"kind"`
	Rules      []*policy.Rule `json:"rules"`
}

func newPolicyCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "policy",
		Short:   "List, explain, write, test and publish rules",
		Example: "  kubectl openstack policy list",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newPolicyListCommand(app), newPolicyExplainCommand(app), newPolicyNewCommand(app), newPolicyTestCommand(app),
		newPolicyBuildCommand(app), newPolicyPushCommand(app))
	return cmd
}

func newPolicyListCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [GLOB]",
		Short:   "List the rules",
		Example: "  kubectl openstack policy list\n  kubectl openstack policy list 'routes/*' -o json",
		Args:    cobra.MaximumNArgs(1),
	}
	output := addOutput(cmd, "table", "wide", "json", "yaml")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		rules, err := app.matchRules(append(args, "*")[0])
		if err != nil {
			return err
		}
		if format := output.String(); isDocument(format) {
			return app.printRules(rules, format)
		}
		return report.Rules(app.out, rules, app.style(output.String()))
	}
	return cmd
}

func newPolicyExplainCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "explain RULE",
		Short:   "Say what a rule finds, why that matters, and how to fix it",
		Example: "  kubectl openstack policy explain routes/missing-route",
		Args:    takes(1, 1),
	}
	output := addOutput(cmd, "table", "json", "yaml")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		rules, err := app.matchRules(args[0])
		if err != nil {
			return err
		}
		if output.String() != "table" {
			return app.printRules(rules, output.String())
		}
		for i, rule := range rules {
			if i > 0 {
				_, _ = fmt.Fprintln(app.out)
			}
			if err := report.Explain(app.out, rule, report.StyleOf(app.out)); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}

func newPolicyNewCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "new CATEGORY/NAME",
		Short:   "Start a rule of your own, with a passing test",
		Long:    `Start a rule of your own, with a passing test. The rule only reports, unless you give --repair.`,
		Example: "  kubectl openstack policy new acme/vip-pair --dir acme",
		Args:    takes(1, 1),
	}
	dir := cmd.Flags().String("dir", "", "the policy `DIRECTORY` to write into (default: the first --policy, or the working directory)")
	repair := cmd.Flags().Bool("repair", false, "give the rule's findings an action, which reconcile --apply runs")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		builtIn, err := policy.LoadRules(nil)
		if err != nil {
			return err
		}
		target := cmp.Or(slices.Concat([]string{*dir}, app.flags.policies, []string{"."})...)
		if strings.HasPrefix(target, "oci://") {
			return fmt.Errorf("%s is not a directory; give --dir DIRECTORY", target)
		}
		scaffold := builtIn.Scaffold
		if *repair {
			scaffold = builtIn.ScaffoldRepair
		}
		paths, err := scaffold(target, args[0])
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(app.out, "Wrote %s\nWrote %s\n\nEdit them, then:\n  %[3]s policy test %[4]s\n  %[3]s check --policy %[4]s\n",
			paths[0], paths[1], commandName, shellWord(target))
		return err
	}
	return cmd
}

func newPolicyTestCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "test PATH...",
		Short: "Type-check policies and run their tests, with coverage",
		Long: `Type-check policies and run their tests with OPA's tester, in the sandbox and with the library.
A failing test is exit 1.`,
		Example: "  kubectl openstack policy test acme",
		Args:    takes(1, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := config.Load(app.flags.config)
			if err != nil {
				return err
			}
			ctx, cancel := app.withTimeout(cmd.Context())
			defer cancel()
			return pipeline.Loader(app.flags.timeout).Test(ctx, app.out, cfg, app.flags.verbosity > 0, slices.Concat(args, app.flags.policies)...)
		},
	}
}

func (a *app) matchRules(pattern string) ([]*policy.Rule, error) {
	runner, err := a.runner(rulesOnly)
	if err != nil {
		return nil, err
	}
	catalog, err := runner.Catalog()
	if err != nil {
		return nil, err
	}
	return catalog.Match(pattern)
}

func (a *app) printRules(rules []*policy.Rule, format string) error {
	return report.Document(a.out, format, ruleList{APIVersion: snapshot.APIVersion, Kind: "RuleList", Rules: rules})
}
