package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Alternative is a set of changes that someone would make in place of a plan.
type Alternative struct {
	// Parts holds the actions of each change that can be left out by itself.
	Parts [][]Action
	// Edit makes, for the parts at these positions, the edits of Kubernetes objects that no verb makes.
	// No controller follows them on a copy, so only an organisation's rules judge them.
	Edit func(state *snapshot.Snapshot, parts []int) error
}

// Instead gives an alternative the test that the plan has passed. It returns why each harmful part must be left out,
// by its position, and what all enabled rules find after the actions of the others.
func (p *Plan) Instead(ctx context.Context, other Alternative) (held map[int]string, left []policy.Finding, err error) {
	if p.planner == nil {
		return nil, nil, errors.New("only a plan from Build can judge an alternative")
	}
	wide := *p.planner
	if wide.engine = wide.engine.Unfiltered(); len(other.Parts) > 0 && len(wide.engine.Rules()) > len(p.planner.engine.Rules()) {
		if wide.before, err = wide.engine.Evaluate(ctx, wide.state); err != nil {
			return nil, nil, err
		}
	}
	known, all := errorsAmong(slices.Concat(wide.before.Findings, p.repaired)), make([]int, len(other.Parts))
	for i := range all {
		all[i] = i
	}
	left = wide.before.Findings
	// Each harmless trial has all the parts of the one before, so the last one is the outcome.
	without := func(excluded map[int]string) (string, error) {
		chosen := slices.DeleteFunc(slices.Clone(all), func(part int) bool { return excluded[part] != "" })
		if len(chosen) == 0 {
			return "", nil
		}
		result, harm, err := wide.try(ctx, other, chosen, known)
		if err == nil && harm == "" {
			left = result.Findings
		}
		return harm, err
	}
	harm, err := without(nil)
	if err == nil && harm != "" {
		held, err = sift([][]int{all[:len(all)/2], all[len(all)/2:]}, harm, without)
	}
	return held, left, err
}

func (p *planner) try(ctx context.Context, other Alternative, parts []int, known map[string]bool) (_ *policy.Result, harm string, _ error) {
	var actions []*action
	seen := map[string]bool{}
	for _, part := range parts {
		for _, asked := range other.Parts[part] {
			change, err := verbs.Parse(asked)
			if err != nil {
				return nil, "", err
			}
			if id := change.ID(); !seen[id] {
				seen[id], actions = true, append(actions, &action{id: id, change: change})
			}
		}
	}
	slices.SortFunc(actions, inOrder)
	state, _, err := predict(p.state, actions)
	if err != nil {
		return nil, "", err
	}
	if i := slices.IndexFunc(actions, func(a *action) bool { return a.hold != nil }); i >= 0 {
		return nil, "a refusal: " + actions[i].change.Target.String() + ": " + actions[i].hold.reason, nil
	}
	result, err := p.engine.Evaluate(ctx, state)
	if err != nil {
		return nil, "", err
	}
	p.keepProbed(result)
	added := p.engine.WithoutBuiltIns()
	if harm = newError(known, result); harm != "" || len(added.Rules()) == 0 {
		return result, harm, nil
	}
	state = state.Clone()
	if err := other.Edit(state, parts); err != nil {
		return nil, "", err
	}
	edited, err := added.Evaluate(ctx, state)
	if err != nil {
		return nil, "", err
	}
	return result, newError(known, edited), nil
}
