package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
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
	// Fixes says which findings a plan would act on.
	Fixes func(policy.Finding) bool

	options RepairOptions
	// deletions is the most that the member plans to delete, or has deleted.
	deletions int
}

// FleetRepair is a plan for each member of a fleet, and the way to apply them in turn.
type FleetRepair struct {
	Members []*MemberRepair
	runner  *Runner
}

// ReconcileFleet plans for every member. Saved, if it is not nil, returns the reviewed plan of a member.
// Planned is called as each member ends.
func (r *Runner) ReconcileFleet(
	ctx context.Context, members []Member, options RepairOptions, saved func(name string) (*plan.Plan, error), planned func(),
) (*FleetRepair, error) {
	fleet := &FleetRepair{runner: r}
	// Whether the deletions are too many is known only once every member has a plan.
	options.Plan.Applying = false
	for _, member := range members {
		m := &MemberRepair{Member: member, options: options}
		if saved != nil && m.Err == nil {
			m.options.Plan.Reviewed, m.Err = saved(m.Name)
		}
		if m.options.Plan.Reviewed != nil {
			options.Plan.Rules = m.options.rules()
		}
		fleet.Members = append(fleet.Members, m)
	}
	// A member without a saved plan is still read, since it is a peer of the others.
	err := r.ForEach(ctx, members, options.Request(), func(i int, s *Session, err error) {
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

func (m *MemberRepair) plan(ctx context.Context, s *Session) (*Repair, error) {
	repair, err := s.Reconcile(ctx, m.options)
	if err != nil {
		return nil, err
	}
	kept := *repair.Plan
	kept.Predicted = nil
	m.Plan, m.Verdict, m.Report = &kept, repair.Verdict(repair.Plan), report.New(s.State, kept.Before)
	m.Fixes = FixesOf(s.Engine, kept.Before)
	m.deletions = max(m.deletions, len(slices.DeleteFunc(slices.Clone(kept.Actions), func(step plan.Step) bool { return !step.Deletes })))
	return repair, nil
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

// Apply repairs one member after another, each from a fresh read. Run applies one repair, with a journal of its own.
// MaxDeletes bounds all members together. A member that fails does not stop the others, but one that is left worse does:
// the next repair may well do the same harm. The result then says why the rest was not started.
func (f *FleetRepair) Apply(ctx context.Context, run func(context.Context, *MemberRepair, *Repair) (*apply.Result, error)) (stopped string) {
	for _, m := range f.Members {
		if m.Err != nil || !m.Plan.Pending() {
			continue
		}
		if ctx.Err() != nil {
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
	if m.Target.Connection == nil {
		return errNotLive
	}
	s, err := f.runner.Open(ctx, m.Target, m.options.Request())
	if err != nil {
		return err
	}
	repair, err := m.plan(ctx, s)
	if err != nil {
		return err
	}
	if m.Applied, err = run(ctx, m, repair); m.Applied == nil {
		return err
	}
	if after := m.Applied.After; after != nil {
		after.Predicted = nil
		m.Report, m.Verdict, m.Fixes = report.New(s.State, after.Before), repair.Verdict(after), FixesOf(s.Engine, after.Before)
	}
	m.Report.Applied = m.Applied
	return err
}

// harm says how the member is worse than before its repair. It is empty if the member is not, or if nothing was written.
func (m *MemberRepair) harm() string {
	switch {
	case m.Applied == nil || m.Applied.Journal == "":
		return ""
	case m.Applied.After == nil:
		return "the cluster could not be checked again"
	}
	return harmBetween(m.Plan, m.Applied.After.Before)
}

// harmBetween does not count an error that the plan foretold, since a repair can uncover an older fault.
func harmBetween(applied *plan.Plan, after *policy.Result) string {
	expected := map[string]bool{}
	for _, finding := range slices.Concat(applied.Before.Findings, applied.Remaining) {
		expected[finding.Fingerprint] = expected[finding.Fingerprint] || finding.Severity == policy.Error
	}
	for _, step := range applied.Actions {
		for _, fingerprint := range step.Findings {
			expected[fingerprint] = true
		}
	}
	for _, finding := range after.Findings {
		if finding.Severity == policy.Error && finding.Waiver == nil && !expected[finding.Fingerprint] {
			return fmt.Sprintf("there is a new error: %s: %s [%s]", finding.Subject, finding.Message, finding.Rule)
		}
	}
	for _, skip := range after.Skipped {
		if slices.Contains(applied.Before.Checked, skip.Rule) {
			return fmt.Sprintf("%s can no longer be checked: %s", skip.Rule, skip.Reason)
		}
	}
	return ""
}

// IsDuplicate reports whether a member's error only says that another member is the same cluster.
func IsDuplicate(err error) bool { return errors.Is(err, collect.ErrDuplicate) }
