package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// gate makes each action disruptive whose effect is not shown to be needed. The actions that are disruptive anyway,
// or held, are left out, because the others must be harmless without them.
func (p *planner) gate(ctx context.Context, state *snapshot.Snapshot, r *round) error {
	asked := map[string]verbs.Action{}
	for _, action := range r.actions {
		wanted := slices.ContainsFunc(action.repairs, func(r *repair) bool { return r.hold == nil })
		if wanted && action.hold == nil && !slices.Contains(action.change.Needs, verbs.Disruptive) {
			asked[action.id] = action.change.Action
		}
	}
	if len(asked) == 0 || p.options.unjudged {
		return nil
	}
	reasons, err := p.engine.Disruptive(ctx, state, asked)
	if err != nil {
		return fmt.Errorf("cannot tell what traffic the planned actions would admit: %w", err)
	}
	for _, action := range r.actions {
		if reason, gated := reasons[action.id]; gated {
			action.change.Needs = verbs.MergeGates(action.change.Needs, []string{verbs.Disruptive})
			action.because = ", because " + reason
		}
	}
	return nil
}
