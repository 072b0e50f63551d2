package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

// MemberRepair is what became of one member of a fleet.
type MemberRepair struct {
	Member
	Verdict Verdict
	// Plan is the plan that was applied or, if Applied is nil, the plan that would be.
	Plan *plan.Plan
	// Report is the latest check. It is nil if the member could not be read.
	Report  *report.Report
	Applied *apply.Result
	// UndoCommand reverses what was Applied.
	UndoCommand string
	// Fixes says which findings a plan would act on.
	Fixes func(policy.Finding) bool
	// Repair is kept only for a member that is alone. The others let go of their snapshots, and are read again in their turn.
	Repair *Repair

	options RepairOptions
	// deletions is the most that the member plans to delete, or has deleted.
	deletions int
}

// FleetRepair is a plan for each member of a fleet, and the way to apply them in turn.
type FleetRepair struct {
	Members []*MemberRepair
	runner  *Runner
}

// ReconcileFleet plans for every member. Reviewed returns the saved plan of a member, or nil. Planned is called as each member ends.
func (r *Runner) ReconcileFleet(
	ctx context.Context, members []Member, options RepairOptions, reviewed func(Member) (*plan.Plan, error), planned func(),
) (*FleetRepair, error) {
	fleet, request := &FleetRepair{runner: r}, options.Request()
	for _, member := range members {
		m := &MemberRepair{Member: member, options: options}
		// Whether a fleet's deletions are too many is known only once every member has a plan.
		m.options.Plan.Applying = options.Plan.Applying && m.Alone()
		if m.Err == nil {
			m.options.Plan.Reviewed, m.Err = reviewed(member)
		}
		switch fleet.Members = append(fleet.Members, m); {
		case m.Alone() && m.Err != nil:
			return nil, m.Err
		case m.options.Plan.Reviewed != nil:
			// A saved plan may name a rule that is off by default.
			request.Sources = Everything
		}
	}
	// A member without a saved plan is still read, since it is a peer of the others.
	err := r.ForEach(ctx, members, request, func(i int, s *Session, err error) {
		defer planned()
		m := fleet.Members[i]
		if m.Verdict = Failed; err != nil {
			m.Err = err
		} else if m.Err == nil {
			m.Target.Connection = s.Connection
			_, m.Err = m.plan(ctx, s)
		}
	})
	return fleet, err
}

// AsFleet returns the repair as that of a fleet of one.
func (r *Repair) AsFleet() *FleetRepair {
	m := &MemberRepair{}
	m.keep(r)
	return &FleetRepair{Members: []*MemberRepair{m}}
}

func (m *MemberRepair) plan(ctx context.Context, s *Session) (repair *Repair, err error) {
	// Each saved plan has rules of its own.
	if m.options.Plan.Reviewed != nil {
		if s, err = s.WithRules(ctx, m.options.Request().Rules); err != nil {
			return nil, err
		}
	}
	if repair, err = s.Reconcile(ctx, m.options); err == nil {
		m.keep(repair)
	}
	return repair, err
}

func (m *MemberRepair) keep(repair *Repair) {
	kept := *repair.Plan
	kept.Predicted = nil
	m.Plan, m.Verdict, m.Report = &kept, repair.Verdict(repair.Plan), report.New(repair.State, kept.Before)
	m.Fixes = FixesOf(repair.Engine, kept.Before)
	m.deletions = max(m.deletions, len(slices.DeleteFunc(slices.Clone(kept.Actions), func(step plan.Step) bool { return !step.Deletes })))
	if m.Alone() {
		m.Repair = repair
	}
}

// FixesOf answers as Engine.Fixes does for the findings of a result, and does not keep the engine's snapshot in memory.
func FixesOf(engine *policy.Engine, result *policy.Result) func(policy.Finding) bool {
	fixes := map[string]bool{}
	for _, finding := range result.Findings {
		fixes[finding.Fingerprint] = engine.Fixes(finding)
	}
	return func(finding policy.Finding) bool { return fixes[finding.Fingerprint] }
}

// Deletions counts the resources that all plans together delete.
func (f *FleetRepair) Deletions() (total int) {
	for _, m := range f.Members {
		total += m.deletions
	}
	return total
}

// Apply repairs one member after another, each from a read that nothing else has followed. Run applies one repair, with a journal of its own.
// MaxDeletes bounds all members together. A member that fails does not stop the others, but one that is left worse does:
// the next repair may well do the same harm. The result then says why the rest was not started.
func (f *FleetRepair) Apply(ctx context.Context, run func(context.Context, *MemberRepair, *Repair) (*apply.Result, error)) (stopped string) {
	for _, m := range f.Members {
		if m.Err != nil || !m.Plan.Pending() && !m.Alone() {
			continue
		}
		if ctx.Err() != nil && !m.Alone() {
			return "the run was interrupted"
		}
		m.options.Plan.Applying, m.options.Plan.OtherDeletes = true, f.Deletions()-m.deletions
		if m.Err = f.applyTo(ctx, m, run); m.Err != nil {
			m.Verdict = Failed
		}
		if harm := m.harm(); harm != "" {
			return fmt.Sprintf("after the repair of %s, %s", m.Name, harm)
		}
	}
	return ""
}

func (f *FleetRepair) applyTo(ctx context.Context, m *MemberRepair, run func(context.Context, *MemberRepair, *Repair) (*apply.Result, error)) error {
	repair, err := f.current(ctx, m)
	if err != nil {
		return err
	}
	if m.Applied, err = run(ctx, m, repair); m.Applied == nil {
		return err
	}
	m.UndoCommand = repair.UndoCommand(m.Applied.Journal)
	if after := m.Applied.After; after != nil {
		after.Predicted = nil
		m.Report, m.Verdict, m.Fixes = report.New(repair.State, after.Before), repair.Verdict(after), FixesOf(repair.Engine, after.Before)
	}
	m.Report.Applied = m.Applied
	if len(repair.Plan.Subjects) > 0 {
		m.Report.Notices = append(m.Report.Notices, "this report covers only the objects that you named; check covers the whole cluster")
	}
	return err
}

// current plans again for a member whose project an earlier repair may have changed.
func (f *FleetRepair) current(ctx context.Context, m *MemberRepair) (*Repair, error) {
	switch {
	case m.Repair != nil:
		return m.Repair, nil
	case m.Target.Connection == nil:
		return nil, errNotLive
	}
	s, err := f.runner.Open(ctx, m.Target, m.options.Request())
	if err != nil {
		return nil, err
	}
	return m.plan(ctx, s)
}
