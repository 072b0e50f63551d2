package plan

import (
	"context"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// replacements returns the findings that a round's removals would cause, and that additions alone repair.
// The round runs those additions first: make before break.
//
// For example, a security group that looks unused may be all that admits a Service's clients. Only the snapshot
// without that group shows that another rule is needed. Adding the rule a round later would cut the clients off meanwhile.
func (p *planner) replacements(ctx context.Context, s *simulation, r *round, after *policy.Result) ([]policy.Finding, error) {
	running := r.running()
	makes := slices.DeleteFunc(slices.Clone(running), func(a *action) bool { return a.change.Breaks() })
	if len(makes) == len(running) {
		return nil, nil
	}
	known := map[string]bool{}
	for _, action := range slices.Concat(s.ran, r.actions) {
		known[action.id] = true
	}
	for _, id := range p.knownElsewhere(s.result) {
		known[id] = true
	}
	asksNothingNew := func(finding policy.Finding) bool {
		return !slices.ContainsFunc(additionIDs(finding), func(id string) bool { return !known[id] })
	}
	uncovered := slices.DeleteFunc(slices.Clone(after.Findings), func(finding policy.Finding) bool {
		return !p.repairs(finding) || len(finding.CausedBy) > 0 || asksNothingNew(finding)
	})
	if len(uncovered) > 0 && len(makes) > 0 {
		// What the round's other actions uncover is no replacement. It waits until a fresh read confirms it.
		state, _, err := predict(s.state, makes)
		if err != nil {
			return nil, err
		}
		withoutRemovals, err := p.engine.Evaluate(ctx, state)
		if err != nil {
			return nil, err
		}
		for _, finding := range withoutRemovals.Findings {
			for _, id := range additionIDs(finding) {
				known[id] = true
			}
		}
		uncovered = slices.DeleteFunc(uncovered, asksNothingNew)
	}
	for i := range uncovered {
		uncovered[i].Message = "after the removals in this plan, " + uncovered[i].Message
	}
	return uncovered, nil
}

// additionIDs lists a finding's actions if all can be undone and none takes anything away. Otherwise it is nil.
func additionIDs(finding policy.Finding) []string {
	var ids []string
	for _, asked := range finding.Actions {
		change, err := verbs.Parse(asked)
		if err != nil || change.Breaks() || change.Irreversible() != "" {
			return nil
		}
		ids = append(ids, change.ID())
	}
	return ids
}

// linkReplacements makes every removal wait for the replacements, so that it is skipped if one of them fails.
func (r *round) linkReplacements() {
	// A port that has its own replacement need not wait for those of other ports. At 5,000 nodes that would be 25 million links.
	var onPorts, elsewhere []*action
	byPort := map[string][]*action{}
	for _, repair := range r.repairs {
		for _, action := range repair.actions {
			switch target := action.change.Target; {
			case !repair.replaces || action.hold != nil:
			case target.Kind == "Port":
				onPorts, byPort[target.ID] = append(onPorts, action), append(byPort[target.ID], action)
			default:
				elsewhere = append(elsewhere, action)
			}
		}
	}
	for _, removal := range r.running() {
		if !removal.change.Breaks() {
			continue
		}
		ports := onPorts
		if own := byPort[removal.change.Target.ID]; len(own) > 0 {
			ports = own
		}
		for _, replacement := range slices.Concat(elsewhere, ports) {
			removal.after[replacement] = true
		}
	}
}
