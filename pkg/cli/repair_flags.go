package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
)

// repairFlags are the flags of the commands that plan and apply.
type repairFlags struct {
	*ruleFlags
	output             *choice
	allow              []string
	apply              bool
	out, plan, journal string
	maxDeletes         int
	quarantine         time.Duration
}

func addRepairFlags(cmd *cobra.Command, moreFormats ...string) *repairFlags {
	f := addApplyFlags(cmd, "run the plan, and then check again")
	f.output = addOutput(cmd, append([]string{"table", "wide", "json", "yaml"}, moreFormats...)...)
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "save the plan to `FILE`")
	flags.StringVar(&f.plan, "plan", "", "run nothing that is not in this saved plan `FILE` (- is standard input)")
	flags.StringVar(&f.journal, "journal", "", "record the writes in `FILE` (default: a new file in your state directory)")
	return f
}

// addApplyFlags adds the flags that say what may be changed. Watch has them too.
func addApplyFlags(cmd *cobra.Command, applyUsage string) *repairFlags {
	f, flags := &repairFlags{ruleFlags: addRuleFlags(cmd)}, cmd.Flags()
	flags.StringSliceVar(&f.allow, "allow", nil, "also run the actions behind these gates, as `GATE`,...: "+strings.Join(verbs.Gates, ", "))
	flags.BoolVar(&f.apply, "apply", false, applyUsage)
	flags.IntVar(&f.maxDeletes, "max-deletes", 10, "delete nothing if the plan deletes more than `N` resources")
	flags.DurationVar(&f.quarantine, "quarantine", 0, "mark what would be deleted, and delete only what has been marked for this `DURATION` and is still unused")
	_ = cmd.RegisterFlagCompletionFunc("allow", cobra.FixedCompletions(verbs.Gates, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *repairFlags) validate(cmd *sharedFlags) error {
	switch {
	case f.apply && cmd.offline():
		return errors.New("--apply acts only on what it has just read from the APIs; leave out --snapshot and --demo, or leave out --apply")
	case f.maxDeletes < 0:
		return errors.New("--max-deletes cannot be negative; give the most resources that may be deleted")
	case f.out == "-":
		return errors.New("--out needs a file; for standard output, give -o json")
	}
	if err := verbs.CheckGates(f.allow); err != nil {
		return fmt.Errorf("--allow: %w", err)
	}
	return nil
}

// repairOptions checks the flags. It leaves the saved plan to readPlan.
func (a *app) repairOptions(f *repairFlags) (pipeline.RepairOptions, error) {
	if f.quarantine <= 0 && a.command.Flags().Changed("quarantine") {
		return pipeline.RepairOptions{}, errors.New("--quarantine must be more than zero; give a duration such as 1d, or leave the flag out to delete without marking first")
	}
	return pipeline.RepairOptions{
		Plan:   plan.Options{Rules: f.rules, Allow: f.allow, MaxDeletes: f.maxDeletes, Applying: f.apply, Quarantine: f.quarantine},
		FailOn: f.threshold(),
	}, f.validate(&a.flags)
}

func (a *app) readPlan(path string) (*plan.Plan, error) {
	command := a.command.Name()
	var text []byte
	var err error
	switch path {
	case "":
		return nil, nil
	case "-":
		path = "on standard input"
		text, err = textfile.ReadFrom(a.in, textfile.MaxDocument)
	default:
		text, err = textfile.Read(path, textfile.MaxDocument)
	}
	var saved *plan.Plan
	if err == nil {
		saved, err = plan.Parse(text)
	}
	if err == nil && saved.Command != command {
		err = fmt.Errorf("it is a plan of %q, not of %s", saved.Command, command)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan %s: %w; save a new one with: %s %s --out FILE", path, err, commandName, command)
	}
	return saved, nil
}
