package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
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

func addRepairFlags(cmd *cobra.Command) *repairFlags {
	f := addApplyFlags(cmd, "run the plan, and then check again")
	f.output = addOutput(cmd, "table", "wide", "json", "yaml")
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
	case f.quarantine < 0:
		return errors.New("--quarantine cannot be negative; give a duration such as 24h")
	case f.out == "-":
		return errors.New("--out needs a file; for standard output, give -o json")
	}
	if err := verbs.CheckGates(f.allow); err != nil {
		return fmt.Errorf("--allow: %w", err)
	}
	return nil
}

// repairOptions checks the flags, and reads the saved plan that they name.
func (a *app) repairOptions(f *repairFlags) (pipeline.RepairOptions, error) {
	if err := f.validate(&a.flags); err != nil {
		return pipeline.RepairOptions{}, err
	}
	saved, err := a.readPlan(f.plan, a.command.Name())
	return pipeline.RepairOptions{
		Plan: plan.Options{
			Rules: f.rules, Allow: f.allow, MaxDeletes: f.maxDeletes, Applying: f.apply, Quarantine: f.quarantine, Reviewed: saved,
		},
		FailOn: f.threshold(),
	}, err
}

// planner is Runner.Reconcile or Runner.Cleanup.
type planner func(*pipeline.Runner, pipeline.Target, pipeline.RepairOptions) (*pipeline.Repair, error)

// repair is one run of a command that plans and applies.
type repair struct {
	*pipeline.Repair
	app   *app
	flags *repairFlags
}

// repair plans, and prints the plan or applies it.
func (a *app) repair(ctx context.Context, flags *repairFlags, needs compilation, makePlan planner) error {
	options, err := a.repairOptions(flags)
	if err != nil {
		return err
	}
	runner, target, err := a.prepare(needs)
	if err != nil {
		return err
	}
	r := &repair{app: a, flags: flags}
	if r.Repair, err = makePlan(runner, target, options); err != nil {
		return err
	}
	if err := r.save(r.Plan); err != nil {
		return err
	}
	if flags.apply && r.Refusal == "" {
		return r.apply(ctx)
	}
	if err := a.printPlan(r.Plan, flags.output.String(), r.nextStep()); err != nil {
		return err
	}
	if flags.apply {
		return errors.New("nothing was changed: " + r.Refusal)
	}
	r.printClosing()
	return exitWith(r.Verdict(r.Plan))
}

func (a *app) readPlan(path, command string) (*plan.Plan, error) {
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

// printClosing keeps its lines out of a document on standard output.
func (r *repair) printClosing() {
	out := r.app.out
	if format := r.flags.output.String(); format == "json" || format == "yaml" {
		out = r.app.errOut
	}
	for _, line := range networkSteps(r.Repair) {
		_, _ = fmt.Fprintln(out, report.Escape(line))
	}
}

func (r *repair) save(document *plan.Plan) error {
	path := r.flags.out
	if path == "" {
		return nil
	}
	if err := textfile.Write(path, func(out io.Writer) error { return report.Document(out, formatOfFile(path), document) }); err != nil {
		return fmt.Errorf("cannot write the plan to %s: %w; give --out a file in a directory that you can write to", path, err)
	}
	r.app.note("Saved the plan to %s.", path)
	return nil
}

func (r *repair) nextStep() string {
	switch {
	case r.Refusal != "":
		return ""
	case r.flags.out != "":
		return "Nothing was changed. To run exactly this, repeat the command with --apply --plan " + shellWord(r.flags.out) + " in place of --out."
	case r.app.flags.offline():
		return "Nothing was changed. On a live cluster, --apply runs the plan."
	}
	return "Nothing was changed. To run the plan, add --apply."
}

func (a *app) printPlan(document *plan.Plan, format, next string) error {
	if format == "json" || format == "yaml" {
		return report.Document(a.out, format, document)
	}
	return report.Plan(a.out, document, a.style(format), next)
}

func (r *repair) apply(ctx context.Context) error {
	ctx, stop := r.app.interruptible(ctx)
	defer stop()
	result, failure := r.app.applyRepair(ctx, r.Repair, r.flags.journal)
	if result == nil {
		return failure
	}
	if err := cmp.Or(r.printApplied(result), failure); err != nil {
		return err
	}
	r.printClosing()
	return exitWith(r.Verdict(result.After))
}

// applyRepair runs the plan with a journal, which is a new file unless one is given. The result is nil if nothing was started.
func (a *app) applyRepair(ctx context.Context, repair *pipeline.Repair, givenJournal string) (*apply.Result, error) {
	path, err := journalPath(givenJournal)
	if err != nil {
		return nil, err
	}
	for _, warning := range repair.Plan.Warnings {
		a.note("warning: %s", warning)
	}
	ctx, note := a.noteOrStop(ctx)
	return repair.ApplyWithJournal(ctx, path, note)
}

// printApplied prints the report of the last check with what was done, or only the latter if there was no check.
func (r *repair) printApplied(result *apply.Result) error {
	defer r.app.noteUndo(result)
	format := r.flags.output.String()
	if result.After == nil {
		return r.app.printOutcomes(result, format)
	}
	document := report.New(r.State, result.After.Before)
	if format == "json" || format == "yaml" {
		document.Applied = result
		return report.Document(r.app.out, format, document)
	}
	// The table's advice is to run reconcile, which does not do another command's repairs.
	reconciles := func(finding policy.Finding) bool { return r.Plan.Command == "reconcile" && r.Engine.Fixes(finding) }
	if err := document.Table(r.app.out, r.app.style(format), reconciles, r.app.sameFlags()...); err != nil {
		return err
	}
	return report.Applied(r.app.out, result, r.app.style(format))
}
