package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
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
}

func addRepairFlags(cmd *cobra.Command) *repairFlags {
	f := &repairFlags{ruleFlags: addRuleFlags(cmd), output: addOutput(cmd, "table", "wide", "json", "yaml")}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.allow, "allow", nil, "also run the actions behind these gates, as `GATE`,...: "+strings.Join(verbs.Gates, ", "))
	flags.BoolVar(&f.apply, "apply", false, "run the plan, and then check again")
	flags.StringVar(&f.out, "out", "", "save the plan to `FILE`")
	flags.StringVar(&f.plan, "plan", "", "run nothing that is not in this saved plan `FILE` (- is standard input)")
	flags.StringVar(&f.journal, "journal", "", "record the writes in `FILE` (default: a new file in your state directory)")
	flags.IntVar(&f.maxDeletes, "max-deletes", 10, "delete nothing if the plan deletes more than `N` resources")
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

// repairJob is what sets one such command apart.
type repairJob struct {
	command string
	// request is completed with --rule, and with the sources that a plan needs.
	request request
	// implied holds the gates that are open without --allow.
	implied []string
	// adapt, if set, may replace the session's snapshot and engine. It is called after every read.
	adapt func(context.Context, *session) error
	// closing, if set, gives lines to print after the plan or the outcome.
	closing func() []string
	// unfinished, if set, says that a finding leaves the job undone, whatever its severity.
	unfinished func(policy.Finding) bool
	// refusal, if set, says why nothing may be applied to the session's snapshot, or is empty. It is asked after every read.
	refusal func(context.Context, *session) (string, error)
}

// repair is one run of such a command.
type repair struct {
	*session
	flags *repairFlags
	job   repairJob
}

// repair plans, and prints the plan or applies it.
func (a *app) repair(ctx context.Context, flags *repairFlags, job repairJob) error {
	if err := flags.validate(&a.flags); err != nil {
		return err
	}
	saved, err := a.readPlan(flags.plan, job.command)
	if err != nil {
		return err
	}
	if saved != nil && len(flags.rules) == 0 {
		flags.rules = saved.Rules
	}
	s, err := a.open(ctx, planRequest(job.request, flags.rules))
	if err != nil {
		return err
	}
	r := &repair{session: s, flags: flags, job: job}
	if err := r.adapt(ctx); err != nil {
		return err
	}
	first, err := r.build(ctx, saved)
	if err != nil {
		return err
	}
	refusal, err := r.refusal(ctx)
	if err != nil {
		return err
	}
	if refusal != "" {
		first.Warnings = append(first.Warnings, "this is only a preview, and --apply refuses: "+refusal)
	}
	if err := r.save(first); err != nil {
		return err
	}
	if flags.apply && refusal == "" {
		return r.apply(ctx, first, saved != nil)
	}
	if err := a.printPlan(first, flags.output.String(), r.nextStep(refusal)); err != nil {
		return err
	}
	switch {
	case flags.apply:
		return errors.New("nothing was changed: " + refusal)
	case refusal != "":
		return exitFindings
	}
	r.printClosing()
	return r.outcome(first)
}

// planRequest reads what every enabled rule does, since the proof asks them all what the plan would break.
func planRequest(req request, rules []string) request {
	own := req.sources
	req.options.Rules, req.rulesOnly = rules, own == nil
	req.sources = func(engine *policy.Engine) []string {
		sources := slices.Concat(engine.Unfiltered().Sources(), plan.Sources)
		if own != nil {
			sources = append(sources, own(engine)...)
		}
		return sources
	}
	return req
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

func (r *repair) build(ctx context.Context, reviewed *plan.Plan) (built *plan.Plan, err error) {
	defer r.app.progress.show("Planning")()
	err = r.app.limited(ctx, func(ctx context.Context) error {
		built, err = plan.Build(ctx, r.engine, r.state, plan.Options{
			Command: r.job.command, Rules: r.flags.rules, Allow: slices.Concat(r.flags.allow, r.job.implied),
			MaxDeletes: r.flags.maxDeletes, Applying: r.flags.apply, Reviewed: reviewed,
		})
		return err
	})
	return built, err
}

func (r *repair) adapt(ctx context.Context) error {
	if r.job.adapt == nil {
		return nil
	}
	return r.job.adapt(ctx, r.session)
}

// printClosing keeps its lines out of a document on standard output.
func (r *repair) printClosing() {
	if r.job.closing == nil {
		return
	}
	out := r.app.out
	if format := r.flags.output.String(); format == "json" || format == "yaml" {
		out = r.app.errOut
	}
	for _, line := range r.job.closing() {
		_, _ = fmt.Fprintln(out, report.Escape(line))
	}
}

func (r *repair) refusal(ctx context.Context) (string, error) {
	if r.job.refusal == nil {
		return "", nil
	}
	return r.job.refusal(ctx, r.session)
}

func (r *repair) replan(ctx context.Context, reviewed *plan.Plan) (*plan.Plan, error) {
	state, err := r.live.fresh(ctx)
	if err != nil {
		return nil, err
	}
	r.state = state
	if err := r.adapt(ctx); err != nil {
		return nil, err
	}
	if reviewed != nil {
		if refusal, err := r.refusal(ctx); err != nil || refusal != "" {
			return nil, cmp.Or(err, errors.New(refusal))
		}
	}
	return r.build(ctx, reviewed)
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

func (r *repair) nextStep(refusal string) string {
	switch {
	case refusal != "":
		return ""
	case r.flags.out != "":
		return "Nothing was changed. To run exactly this, repeat the command with --apply --plan " + shellWord(r.flags.out) + " in place of --out."
	case r.app.flags.offline():
		return "Nothing was changed. On a live cluster, --apply runs the plan."
	}
	return "Nothing was changed. To run it, add --apply."
}

func (a *app) printPlan(document *plan.Plan, format, next string) error {
	if format == "json" || format == "yaml" {
		return report.Document(a.out, format, document)
	}
	return report.Plan(a.out, document, a.style(format), next)
}

func (r *repair) outcome(latest *plan.Plan) error {
	if latest.Pending() || r.job.unfinished != nil && slices.ContainsFunc(latest.Before.Findings, r.job.unfinished) {
		return exitFindings
	}
	outcome := r.flags.outcome(latest.Before)
	if outcome == nil && len(latest.Unread) > 0 {
		return exitUnproven
	}
	return outcome
}

func (r *repair) apply(ctx context.Context, first *plan.Plan, reviewed bool) error {
	path, err := journalPath(r.flags.journal)
	if err != nil {
		return err
	}
	journal, err := apply.OpenJournal(path, r.state.Cluster, r.state.Cloud)
	if err != nil {
		return fmt.Errorf("cannot add to the journal %s: %w; or give --journal a new file", path, err)
	}
	defer journal.Close()
	for _, warning := range first.Warnings {
		r.app.note("warning: %s", warning)
	}
	ctx, stop := r.app.interruptible(ctx)
	defer stop()
	result, failure := r.app.applier(r.live.Connection, journal).Apply(ctx, first, reviewed, r.replan)
	if err := cmp.Or(r.printApplied(result), failure); err != nil {
		return err
	}
	r.printClosing()
	return r.outcome(result.After)
}

// printApplied prints the report of the last check with what was done, or only the latter if there was no check.
func (r *repair) printApplied(result *apply.Result) error {
	if result.Journal != "" {
		words := append([]string{commandName, "undo", shellWord(result.Journal), "--apply"}, r.app.sameFlags("rule")...)
		defer r.app.note("To reverse it: %s", strings.Join(words, " "))
	}
	format := r.flags.output.String()
	if result.After == nil {
		return r.app.printOutcomes(result, format)
	}
	document := report.New(r.state, result.After.Before)
	if format == "json" || format == "yaml" {
		document.Applied = result
		return report.Document(r.app.out, format, document)
	}
	// The table's advice is to run reconcile, which does not do another command's repairs.
	reconciles := func(finding policy.Finding) bool { return r.job.command == "reconcile" && r.engine.Fixes(finding) }
	if err := document.Table(r.app.out, r.app.style(format), reconciles, r.app.sameFlags()...); err != nil {
		return err
	}
	return report.Applied(r.app.out, result, r.app.style(format))
}
