package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/lasting"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

// repairRun is one run of a command that plans and applies. For a fleet, --out, --plan and --journal name directories.
type repairRun struct {
	*fleet
	*pipeline.FleetRepair
	flags *repairFlags
}

// finish saves the plans, and prints them or applies them one after another.
func (r repairRun) finish(ctx context.Context) error {
	if err := r.save(); err != nil {
		return err
	}
	var notices []string
	if deletions := r.Deletions(); deletions > r.flags.maxDeletes {
		notices = append(notices, fmt.Sprintf("The plans together delete %d resources and --max-deletes is %d, so --apply deletes nothing. "+
			"Review the plans, and then give --max-deletes %[1]d.", deletions, r.flags.maxDeletes))
	}
	if only := r.Members[0].Repair; r.flags.apply && (only == nil || only.Refusal == "") {
		if err := r.makeDirectory("journal", r.flags.journal); err != nil {
			return err
		}
		ctx, stop := r.app.interruptible(ctx)
		defer stop()
		if stopped := r.apply(ctx); stopped != "" {
			notices = append(notices, "The run stopped, and no further cluster was changed: "+stopped+".")
		}
	}
	for _, m := range r.Members {
		if m.Applied != nil {
			defer r.app.noteUndo(m.Applied, m.UndoCommand)
		}
	}
	if r.alone() {
		return r.printOnly(ctx, r.Members[0])
	}
	return r.printFleet(notices)
}

func (r repairRun) save() error {
	if err := r.makeDirectory("out", r.flags.out); err != nil {
		return err
	}
	for _, m := range r.Members {
		if path := fileOf(r.flags.out, m.Name, ".json"); path != "" && m.Plan != nil {
			if err := save("plan", path, formatOfFile(path), m.Plan); err != nil {
				return err
			}
			r.app.note("Saved the plan to %s.", path)
		}
	}
	return nil
}

func (r repairRun) apply(ctx context.Context) (stopped string) {
	// A closed pipe has to stop the whole run, and not only the cluster in hand.
	ctx, note := r.app.noteOrStop(ctx)
	return r.Apply(ctx, func(ctx context.Context, m *pipeline.MemberRepair, repair *pipeline.Repair) (*apply.Result, error) {
		if !m.Alone() {
			if note("Repairing " + m.Name + "."); ctx.Err() != nil {
				return nil, errors.New("interrupted; run the same command again to finish")
			}
		}
		path, err := journalPath(fileOf(r.flags.journal, m.Name, ".jsonl"))
		if err != nil {
			return nil, err
		}
		for _, warning := range repair.Plan.Warnings {
			r.app.note("warning: %s", warning)
		}
		return repair.ApplyWithJournal(ctx, path, note)
	})
}

func (r repairRun) nextStep() string {
	switch {
	case r.flags.apply:
		return ""
	case r.flags.out != "":
		return "Nothing was changed. To run exactly this, repeat the command with --apply --plan " + shellWord(r.flags.out) + " in place of --out."
	case r.app.flags.offline():
		return "Nothing was changed. On a live cluster, --apply runs the plan."
	}
	return "Nothing was changed. To run the plan, add --apply."
}

func (r repairRun) printFleet(notices []string) error {
	all := make([]outcome[checkedCluster], len(r.Members))
	for i, m := range r.Members {
		all[i].Result.Report, all[i].Result.Plan, all[i].Verdict, all[i].err = m.Report, m.Plan, m.Verdict, m.Err
	}
	planned, err := gather(r.fleet, all)
	if err == nil {
		err = keepWhereFound(planned)
	}
	if err != nil {
		return err
	}
	planned.Notices = append(notices, planned.Notices...)
	document, format := fleetReport(planned).Fleet, r.flags.output.String()
	if isDocument(format) {
		planned.noteFailures(r.app)
	}
	err = r.app.print(format, document, func(out io.Writer, style report.Style) error { return document.Plans(out, style, r.nextStep()) })
	return cmp.Or(err, exitWith(planned.verdict()))
}

// printOnly prints the plan of a member that is alone, or what applying it did.
func (r repairRun) printOnly(ctx context.Context, m *pipeline.MemberRepair) (err error) {
	switch format := r.flags.output.String(); {
	case m.Applied != nil:
		err = r.printApplied(m, format)
	case m.Err != nil:
	case lasting.IsFormat(format):
		err = r.printLasting(ctx, m.Repair, format)
	case m.Repair.Refusal == "":
		err = r.app.printPlan(m.Plan, format, r.nextStep())
	case r.flags.apply:
		err = cmp.Or(r.app.printPlan(m.Plan, format, ""), errors.New("nothing was changed: "+m.Repair.Refusal))
	default:
		err = r.app.printPlan(m.Plan, format, "")
	}
	if err := cmp.Or(err, m.Err); err != nil {
		return err
	}
	// The closing lines stay out of a document on standard output.
	out := r.app.out
	if isDocument(r.flags.output.String()) {
		out = r.app.errOut
	}
	steps, err := m.Repair.LastSteps(ctx, m.Applied != nil)
	for line := range strings.Lines(steps) {
		_, _ = fmt.Fprintln(out, report.Escape(strings.TrimSuffix(line, "\n")))
	}
	return cmp.Or(err, exitWith(m.Verdict))
}

func (r repairRun) printLasting(ctx context.Context, repair *pipeline.Repair, format string) error {
	fix, err := lasting.Of(ctx, repair.Engine, repair.Plan, format, r.flags.allow)
	if err != nil {
		return fmt.Errorf("cannot work out the lasting fix: %w", err)
	}
	return r.app.print(format, nil, func(out io.Writer, _ report.Style) error { return fix.Write(out) })
}

func (a *app) printPlan(document *plan.Plan, format, next string) error {
	return a.print(format, document, func(out io.Writer, style report.Style) error { return report.Plan(out, document, style, next) })
}

// printApplied prints the report of the last check with what was done, or only the latter if there was no check.
func (r repairRun) printApplied(m *pipeline.MemberRepair, format string) error {
	if m.Applied.After == nil {
		return r.app.printOutcomes(m.Applied, format)
	}
	return r.app.print(format, m.Report, func(out io.Writer, style report.Style) error {
		// The table's advice is to run reconcile, which does not do another command's repairs.
		reconciles := func(finding policy.Finding) bool { return m.Plan.Command == "reconcile" && m.Fixes(finding) }
		words := r.app.sameFlags()
		if len(m.Plan.Subjects) > 0 {
			words = repairWords(m.Repair.Engine, m.Plan.Rules)
		}
		if err := m.Report.Table(out, style, reconciles, words...); err != nil {
			return err
		}
		return report.Applied(out, m.Applied, style)
	})
}
