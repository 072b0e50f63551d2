package plan

import (
	"context"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
)

// dropNeedless takes out the security group changes that a rule no longer asks for once the rest of the round has run.
// For example, a group that a Machine names may admit the very traffic for which another rule would make a new group.
func (p *planner) dropNeedless(ctx context.Context, s *simulation, r *round) (dropped bool, err error) {
	for _, rule := range r.admittingRules() {
		running := r.running()
		others := slices.DeleteFunc(slices.Clone(running), func(a *action) bool { return a.admitsOnlyFor(rule) })
		if len(others) == len(running) || !slices.ContainsFunc(others, (*action).admits) {
			continue
		}
		stillAsked, judged, err := p.askedAfter(ctx, s, others, rule)
		if err != nil {
			return false, err
		}
		if judged {
			dropped = r.drop(func(a *action) bool { return a.hold == nil && a.admitsOnlyFor(rule) && !stillAsked[a.id] }) || dropped
		}
	}
	if dropped {
		r.findAwaited(s.ran)
	}
	return dropped, nil
}

// admittingRules has the rules that make new security group rules first, so that existing groups are preferred.
func (r *round) admittingRules() (rules []string) {
	for _, action := range r.running() {
		for _, repair := range action.repairs {
			if action.admits() && !slices.Contains(rules, repair.finding.Rule) {
				rules = append(rules, repair.finding.Rule)
			}
		}
	}
	return rules
}

func (a *action) admits() bool { return slices.Contains(a.relations.Provides, "admits") }

func (a *action) admitsOnlyFor(rule string) bool {
	return (a.admits() || a.change.Creates()) && !slices.ContainsFunc(a.repairs, func(r *repair) bool { return r.finding.Rule != rule })
}

// askedAfter gives the IDs of the actions that a rule asks for once some actions have run.
func (p *planner) askedAfter(ctx context.Context, s *simulation, actions []*action, rule string) (ids map[string]bool, judged bool, err error) {
	// predict holds what it refuses, and this is only a trial.
	copies := make([]*action, len(actions))
	for i, original := range actions {
		copies[i] = new(*original)
	}
	state, refused, err := predict(s.state, copies)
	if err != nil || refused {
		return nil, false, err
	}
	result, err := p.engine.Only(rule).Evaluate(ctx, state)
	if err != nil {
		return nil, false, err
	}
	ids = map[string]bool{}
	for _, finding := range result.Findings {
		for _, asked := range finding.Actions {
			change, err := verbs.Parse(asked)
			if err != nil {
				return nil, false, err
			}
			ids[change.ID()] = true
		}
	}
	return ids, len(newlySkipped(s.result, result)) == 0, nil
}

func (r *round) drop(needless func(*action) bool) bool {
	before := len(r.actions)
	r.actions = slices.DeleteFunc(r.actions, needless)
	for _, repair := range r.repairs {
		repair.actions = slices.DeleteFunc(repair.actions, needless)
	}
	return len(r.actions) < before
}
