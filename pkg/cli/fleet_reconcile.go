package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

// reconcile plans for every member and, with --apply, repairs one after another. --out, --plan and --journal name directories.
func (f *fleetFlags) reconcile(ctx context.Context, flags *repairFlags) error {
	fleet, members, err := f.plan(ctx, flags)
	if err != nil {
		return err
	}
	if err := f.savePlans(fleet, flags); err != nil {
		return err
	}
	var notices []string
	if deletions := fleet.Deletions(); deletions > flags.maxDeletes {
		notices = append(notices, fmt.Sprintf("The plans together delete %d resources and --max-deletes is %d, so --apply deletes nothing. "+
			"Review the plans, and then give --max-deletes %[1]d.", deletions, flags.maxDeletes))
	}
	next := "Nothing was changed. To run the plans, one cluster after another, add --apply."
	switch {
	case flags.apply:
		if stopped := f.apply(ctx, fleet, flags); stopped != "" {
			notices = append(notices, "The run stopped, and no further cluster was changed: "+stopped+".")
		}
		next = ""
	case f.app.flags.offline():
		next = "Nothing was changed. On live clusters, --apply runs the plans."
	}
	entries, failures := make([]report.FleetCluster, len(members)), make([]error, len(members))
	for i, m := range fleet.Members {
		entries[i], failures[i] = report.FleetCluster{Exit: int(m.Verdict), Report: m.Report, Plan: m.Plan}, m.Err
		if m.Applied != nil {
			defer f.app.noteUndo(m.Applied, f.flagsOf(m.Member)...)
		}
	}
	document, verdict := fleetReport(members, entries, failures, notices...)
	if format := flags.output.String(); format == "json" || format == "yaml" {
		f.app.noteFailures(document)
		err = report.Document(f.app.out, format, document)
	} else {
		err = document.Plans(f.app.out, f.app.style(format), next)
	}
	if err != nil {
		return err
	}
	return exitWith(verdict)
}

func (f *fleetFlags) plan(ctx context.Context, flags *repairFlags) (*pipeline.FleetRepair, []pipeline.Member, error) {
	if flags.plan == "-" {
		return nil, nil, errors.New("for a fleet, --plan is the directory that --out wrote, and cannot be standard input")
	}
	withoutPlan := *flags
	withoutPlan.plan = ""
	options, err := f.app.repairOptions(&withoutPlan)
	if err != nil {
		return nil, nil, err
	}
	runner, members, err := f.open(ctx, rulesOnly)
	if err != nil {
		return nil, nil, err
	}
	if flags.apply && flags.journal != "" {
		if err := makeDirectory("journal", flags.journal); err != nil {
			return nil, nil, err
		}
	}
	var saved func(string) (*plan.Plan, error)
	if flags.plan != "" {
		saved = func(name string) (*plan.Plan, error) {
			return f.app.readPlan(fileOf(flags.plan, name, ".json"), "reconcile")
		}
	}
	defer f.showProgress(members)()
	fleet, err := runner.ReconcileFleet(ctx, members, options, saved, func() { f.app.progress.count("cluster") })
	return fleet, members, err
}

func (f *fleetFlags) savePlans(fleet *pipeline.FleetRepair, flags *repairFlags) error {
	if flags.out == "" {
		return nil
	}
	if err := makeDirectory("out", flags.out); err != nil {
		return err
	}
	for _, m := range fleet.Members {
		if m.Plan == nil {
			continue
		}
		path := fileOf(flags.out, m.Name, ".json")
		if err := textfile.Write(path, func(out io.Writer) error { return report.Document(out, "json", m.Plan) }); err != nil {
			return fmt.Errorf("cannot write the plan to %s: %w; give --out a directory that you can write to", path, err)
		}
	}
	f.app.note("Saved the plans in %s. To run exactly these, repeat the command with --apply --plan %s in place of --out.", flags.out, shellWord(flags.out))
	return nil
}

func (f *fleetFlags) apply(ctx context.Context, fleet *pipeline.FleetRepair, flags *repairFlags) (stopped string) {
	ctx, stop := f.app.interruptible(ctx)
	defer stop()
	// A closed pipe has to stop the whole run, and not only the cluster in hand.
	ctx, note := f.app.noteOrStop(ctx)
	return fleet.Apply(ctx, func(ctx context.Context, m *pipeline.MemberRepair, repair *pipeline.Repair) (*apply.Result, error) {
		if note("Repairing " + m.Name + "."); ctx.Err() != nil {
			return nil, errors.New("interrupted; run the same command again to finish")
		}
		journal := ""
		if flags.journal != "" {
			journal = fileOf(flags.journal, m.Name, ".jsonl")
		}
		return f.app.applyRepair(ctx, repair, journal)
	})
}

// flagsOf returns the flags that make another command reach one member.
func (f *fleetFlags) flagsOf(member pipeline.Member) []string {
	flag := "--context"
	if len(f.capiClusters) > 0 {
		flag = "--capi-cluster"
	}
	return append(f.app.sameFlags(slices.Concat(fleetFlagNames, []string{"rule"})...), flag, shellWord(member.Name))
}
