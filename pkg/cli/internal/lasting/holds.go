package lasting

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// holdUnproven turns into a comment the code that lacks a proof or a gate, since it is a write that the user makes on our word.
func (f *Fix) holdUnproven(ctx context.Context, engine *policy.Engine, allow []string) (err error) {
	asked, ids := map[string]verbs.Action{}, make([][]string, len(f.Items))
	for i := range f.Items {
		if f.Items[i].Actions, err = verbs.Check(f.Items[i].Actions, f.plan.Predicted); err != nil {
			return err
		}
		for _, action := range f.Items[i].Actions {
			change, err := verbs.Parse(action)
			if err != nil {
				return err
			}
			asked[change.ID()], ids[i] = action, append(ids[i], change.ID())
		}
	}
	proofs, err := engine.Proofs(ctx, f.plan.Predicted, asked)
	if err != nil {
		return err
	}
	for i, item := range f.Items {
		var refusal string
		var gates []string
		for j, action := range item.Actions {
			proof := proofs[ids[i][j]]
			refusal, gates = cmp.Or(refusal, proof.Refusal), verbs.MergeGates(gates, action.Needs, proof.Needs)
		}
		if refusal == "" && slices.ContainsFunc(gates, func(gate string) bool { return !slices.Contains(allow, gate) }) {
			if refusal = "it needs --allow " + strings.Join(gates, ","); item.Because != "" {
				refusal += ", because " + item.Because
			}
		}
		if refusal != "" {
			f.Items[i] = item.held(refusal)
		}
	}
	return nil
}

// holdHarmful tries the code on a copy of the snapshot, and holds what causes a new error. The plan's own trial
// does not settle that, because the code writes to other groups, in other words, and leaves some steps out.
func (f *Fix) holdHarmful(ctx context.Context) error {
	steps := map[string]verbs.Action{}
	for _, step := range f.plan.Actions {
		steps[step.ID] = step.Action
	}
	var code []*item
	var parts [][]plan.Action
	for i, each := range f.Items {
		if !each.isCode() {
			continue
		}
		actions := slices.Clone(each.Actions)
		for _, id := range each.Covers {
			if step, isStep := steps[id]; isStep {
				actions = append(actions, step)
			}
		}
		code, parts = append(code, &f.Items[i]), append(parts, actions)
	}
	held, left, err := f.plan.Instead(ctx, plan.Alternative{Parts: parts, Edit: func(state *snapshot.Snapshot, chosen []int) error {
		// A patch without actions of its own is a step, whose verb has made the edit.
		var edits []item
		for _, part := range chosen {
			if len(code[part].Actions) > 0 {
				edits = append(edits, *code[part])
			}
		}
		return applyPatches(state, edits)
	}})
	for part, reason := range held {
		*code[part] = code[part].held(reason)
	}
	f.left = left
	return err
}
