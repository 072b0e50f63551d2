package plan

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// hold is why an action, or all those of a finding, must not run.
type hold struct {
	reason string
	// allow holds the gates that release it, and is empty if none does.
	allow []string
}

const notReviewed = "it is not in the plan that was reviewed"

// restrain holds each action that has a reason of its own. A gate comes last, so that no flag is advised in vain.
func (p *planner) restrain(ctx context.Context, state *snapshot.Snapshot, r *round) error {
	asked := make(map[string]verbs.Action, len(r.actions))
	for _, action := range r.actions {
		action.change.Needs = verbs.MergeGates(action.change.Needs, p.reviewed[action.id])
		asked[action.id] = action.change.Action
	}
	proofs, err := p.proofs(ctx, state, asked)
	if err != nil {
		return err
	}
	conflicts := r.conflicts()
	for _, action := range r.actions {
		_, wasReviewed := p.reviewed[action.id]
		action.proof = proofs[action.id]
		action.change.Needs = verbs.MergeGates(action.change.Needs, action.proof.Needs)
		switch unreviewed := p.reviewed != nil && !wasReviewed; {
		case action.hold != nil:
		case action.proof.Refusal != "":
			action.hold = &hold{reason: p.refusal(action)}
		case conflicts[action] != nil:
			action.hold = &hold{reason: conflictWith(conflicts[action])}
		case p.conflicts[action.id] != "":
			action.hold = &hold{reason: p.conflicts[action.id]}
		case !slices.ContainsFunc(action.repairs, func(r *repair) bool { return len(r.finding.CausedBy) == 0 }):
			action.hold = action.repairs[0].hold
		case slices.ContainsFunc(action.change.Needs, func(gate string) bool { return !slices.Contains(p.options.Allow, gate) }):
			allow := verbs.MergeGates(action.change.Needs, action.repairs[0].gates())
			if action.hold = (&hold{reason: "it needs --allow " + strings.Join(allow, ",") + action.because, allow: allow}); unreviewed {
				action.hold = &hold{reason: action.hold.reason + ", and " + notReviewed}
			}
		case p.quarantine.wait(action.change) != "":
			action.hold = &hold{reason: p.quarantine.wait(action.change)}
		case unreviewed:
			action.hold = &hold{reason: notReviewed}
		case p.overLimit && action.change.Deletes():
			action.hold = &hold{reason: "the plan has more deletions than --max-deletes allows"}
		}
	}
	return nil
}

func (p *planner) proofs(ctx context.Context, state *snapshot.Snapshot, actions map[string]verbs.Action) (map[string]policy.Proof, error) {
	proofs, err := p.engine.Proofs(ctx, state, actions)
	if p.options.unjudged {
		maps.DeleteFunc(proofs, func(_ string, proof policy.Proof) bool { return proof.Ground != policy.Vetoed })
	}
	return proofs, err
}

func (p *planner) refusal(a *action) string {
	switch waiting := p.quarantine.wait(a.change); {
	case a.proof.Ground == policy.Vetoed:
		return Vetoed(a.proof.Refusal)
	// Marking a resource changes it too.
	case a.proof.Ground == policy.RecentlyUsed && waiting != "" && p.quarantine.marked(a.change):
		return waiting
	}
	return a.proof.Refusal
}

// Objection says what speaks against a step of an earlier plan in this plan's snapshot, and is empty if nothing does.
func (p *Plan) Objection(ctx context.Context, step Step) (string, error) {
	change, err := verbs.Parse(step.Action)
	if err != nil {
		return "", err
	}
	if p.planner == nil {
		return "", errors.New("only a plan from Build can judge an action")
	}
	reason, err := p.planner.engine.Objection(ctx, p.planner.state, step.ID, step.Action)
	return cmp.Or(reason, p.planner.quarantine.wait(change)), err
}

// Vetoed is the reason of an action that a guard forbids.
func Vetoed(reason string) string { return "a guard stops it: " + reason }

// conflicts gives each action that contradicts another one of those others. What only a note asks for yields to a repair.
func (r *round) conflicts() map[*action]*action {
	conflicts := conflictsAmong(r.actions)
	maps.DeleteFunc(conflicts, func(a, _ *action) bool { return !a.onlyNoted() })
	maps.Copy(conflicts, conflictsAmong(slices.DeleteFunc(slices.Clone(r.actions), (*action).onlyNoted)))
	return conflicts
}

func (a *action) onlyNoted() bool {
	return !slices.ContainsFunc(a.repairs, func(r *repair) bool { return r.finding.Severity != policy.Info })
}

func conflictsAmong(actions []*action) map[*action]*action {
	// For each part: its first setter, and the first that disagrees with that one.
	first, dissenter := map[string]*action{}, map[string]*action{}
	for _, action := range actions {
		for part, value := range action.relations.Sets {
			if first[part] == nil {
				first[part] = action
			} else if dissenter[part] == nil && first[part].relations.Sets[part] != value {
				dissenter[part] = action
			}
		}
	}
	conflicts := map[*action]*action{}
	for _, action := range actions {
		for part, value := range action.relations.Sets {
			other := dissenter[part]
			if other != nil && first[part].relations.Sets[part] != value {
				other = first[part]
			}
			if other != nil && (conflicts[action] == nil || inOrder(other, conflicts[action]) < 0) {
				conflicts[action] = other
			}
		}
	}
	return conflicts
}

func conflictWith(other *action) string {
	return "it conflicts with " + other.quoted() + ", which " + other.repairs[0].finding.Rule + " calls for"
}

func (a *action) quoted() string { return `"` + a.change.Target.String() + ": " + a.description + `"` }

// spreadHolds holds the findings that cannot be repaired whole, the actions that only they call for, and what awaits those.
func (r *round) spreadHolds() {
	for spreading := true; spreading; {
		spreading = false
		for _, repair := range r.repairs {
			if repair.hold == nil {
				repair.hold = repair.blocker().passedOn("it goes with ", repair.gates())
			}
		}
		for _, action := range r.actions {
			if action.hold == nil {
				action.hold = action.inheritedHold()
				spreading = spreading || action.hold != nil
			}
		}
	}
}

// blocker returns a held action that the finding's others must not run without, or nil.
func (r *repair) blocker() *action {
	running := map[string]bool{}
	for _, action := range r.actions {
		running[action.change.Verb] = running[action.change.Verb] || action.hold == nil
	}
	for _, action := range r.actions {
		whenHeld := action.change.WhenHeld()
		if action.hold != nil && (whenHeld == verbs.HoldsOthers || whenHeld == verbs.HoldsOthersIfAlone && !running[action.change.Verb]) {
			return action
		}
	}
	return nil
}

// gates is what the finding needs for its actions to run at all.
func (r *repair) gates() []string {
	var gates []string
	for _, action := range r.actions {
		if action.change.WhenHeld() == verbs.HoldsOthers {
			gates = append(gates, action.change.Needs...)
		}
	}
	return gates
}

func (a *action) inheritedHold() *hold {
	if !slices.ContainsFunc(a.repairs, func(r *repair) bool { return r.hold == nil }) {
		return a.repairs[0].hold
	}
	for _, provider := range a.awaited {
		if provider.hold != nil && provider.change.WhenHeld() != verbs.HoldsNone {
			return provider.passedOn("it must follow ", nil)
		}
	}
	return nil
}

// passedOn is the hold of something that depends on a held action, and nil for no action.
func (a *action) passedOn(relation string, gates []string) *hold {
	switch {
	case a == nil:
		return nil
	case len(a.hold.allow) == 0:
		return &hold{reason: relation + a.quoted() + ", which is held"}
	}
	allow := verbs.MergeGates(a.hold.allow, gates)
	return &hold{reason: relation + a.quoted() + "; both need --allow " + strings.Join(allow, ","), allow: allow}
}
