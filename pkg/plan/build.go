package plan

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Options says what may run.
type Options struct {
	// Command and Rules are recorded in the plan.
	Command string
	Rules   []string
	// Subjects, if any, limit the plan to their findings and the causes of those.
	Subjects []snapshot.Ref
	// Allow holds the open gates.
	Allow []string
	// MaxDeletes is the most resources that one apply deletes, so zero allows none.
	// A plan over the limit warns, or with Applying holds every deletion.
	MaxDeletes int
	Applying   bool
	// Quarantine, if set, makes each deletion two steps: one plan marks the resource, and a plan this much later deletes it.
	Quarantine time.Duration
	// QuarantineOwner tells this cluster's marks from those of other clusters where the snapshot has no cluster, as in a cleanup.
	QuarantineOwner string
	// OtherDeletes counts what the same run deletes in other clusters. It counts towards MaxDeletes.
	OtherDeletes int
	// Hold, if set, gives the reason why a finding must not be repaired now, or "".
	Hold func(policy.Finding) string
	// Reviewed, if set, is an earlier plan: no action runs that it does not have.
	Reviewed *Plan

	// unjudged asks for no proof of ownership, and adds no gate for an action's effect. Only tests set it.
	unjudged bool
}

// planner holds what stays the same, or is learnt, from one simulation to the next.
type planner struct {
	options Options
	// engine has every enabled rule, since a repair for one rule can break another.
	engine *policy.Engine
	state  *snapshot.Snapshot
	before *policy.Result
	// reviewed gives the gates of each reviewed action, and is nil without a review.
	reviewed map[string][]string
	// conflicts holds, by ID, the actions that a later round would take back.
	conflicts map[string]string
	// overLimit holds every deletion.
	overLimit bool
	// quarantine is nil unless the options ask for one.
	quarantine *quarantine
}

// Build plans the repair of what the engine's rules find in a snapshot.
func Build(ctx context.Context, engine *policy.Engine, state *snapshot.Snapshot, options Options) (*Plan, error) {
	chosen, err := engine.Evaluate(ctx, state)
	if err != nil {
		return nil, err
	}
	p := &planner{options: options, engine: engine, state: state, before: chosen, conflicts: map[string]string{}}
	mayAct := options.Quarantine > 0 || slices.ContainsFunc(chosen.Findings, p.repairs)
	if wide := engine.Unfiltered(); len(wide.Rules()) > len(engine.Rules()) && mayAct {
		p.engine = wide
		if p.before, err = wide.Evaluate(ctx, state); err != nil {
			return nil, err
		}
	}
	review, err := readReview(options.Reviewed, state)
	if err != nil {
		return nil, err
	}
	p.reviewed = review.gates()
	if options.Quarantine > 0 {
		if p.quarantine, err = p.planQuarantine(ctx); err != nil {
			return nil, err
		}
	}

	outcome, err := p.prove(ctx)
	if err != nil {
		return nil, err
	}
	excess := p.excessDeletions(outcome)
	if excess != "" && options.Applying {
		p.overLimit = true
		if outcome, err = p.prove(ctx); err != nil {
			return nil, err
		}
	}

	plan := New(options.Command, state.Cluster, state.Cloud, state.TakenAt, outcome.steps(), outcome.holds())
	plan.Rules, plan.planner, plan.repaired = append(plan.Rules, options.Rules...), p, outcome.repaired
	chosen, plan.Subjects = p.inScope(chosen), options.Subjects
	plan.Before, plan.Predicted, plan.Skipped = chosen, outcome.state, chosen.Skipped
	plan.count(engine, outcome.result, p.inScope(outcome.result))
	plan.noteBlindSpots(engine, state, p.before)
	if excess != "" {
		plan.Warnings, plan.overLimit = append(plan.Warnings, excess), true
	}
	plan.Warnings = append(plan.Warnings, p.warnings(outcome)...)
	return plan, review.sortOut(plan, state)
}

func (p *planner) repairs(finding policy.Finding) bool {
	return len(finding.Actions) > 0 && finding.Waiver == nil && p.engine.Fixes(finding)
}

func (p *planner) excessDeletions(outcome *simulation) string {
	deletions := 0
	for _, action := range outcome.ran {
		if action.change.Deletes() {
			deletions++
		}
	}
	total, what := deletions+p.options.OtherDeletes, "the plan deletes"
	if deletions == 0 || total <= p.options.MaxDeletes {
		return ""
	}
	if total > deletions {
		what = "the plans of all clusters delete"
	}
	return fmt.Sprintf("%s %d and --max-deletes is %d, so nothing is deleted; review it, then give --max-deletes %d",
		what, total, p.options.MaxDeletes, total)
}

// count fills in what the plan fixes and leaves. A finding is not fixed by its rule losing sight of it.
func (p *Plan) count(engine *policy.Engine, after, inScope *policy.Result) {
	chosen, remaining, blinded := map[string]bool{}, map[string]bool{}, newlySkipped(p.Before, after)
	for _, rule := range engine.Rules() {
		chosen[rule.Name] = true
	}
	for _, finding := range after.Findings {
		remaining[finding.Fingerprint] = true
	}
	for _, finding := range inScope.Findings {
		if chosen[finding.Rule] && finding.Waiver == nil {
			p.Remaining = append(p.Remaining, finding)
		}
	}
	for _, finding := range p.Before.Findings {
		switch {
		case finding.Waiver != nil || remaining[finding.Fingerprint]:
		case blinded[finding.Rule] != "":
			p.Remaining = append(p.Remaining, finding)
		default:
			p.Summary.Fixes++
		}
	}
	p.Summary.Leaves = len(p.Remaining)
}

// newlySkipped gives the reason of each rule that judged every subject before, and does not after.
func newlySkipped(before, after *policy.Result) map[string]string {
	reasons := map[string]string{}
	for _, skip := range after.Skipped {
		if slices.Contains(before.Checked, skip.Rule) {
			reasons[skip.Rule] = skip.Reason
		}
	}
	return reasons
}
