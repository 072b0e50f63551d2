package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// guardedPlan is input.plan.
type guardedPlan struct {
	Actions []guardedAction `json:"actions"`
}

type guardedAction struct {
	ID string `json:"id"`
	verbs.Action
	// Resource is the target as the snapshot has it, and empty for one that the plan creates.
	Resource json.RawMessage `json:"resource"`
}

type veto struct {
	Action string `json:"action"`
	Reason string `json:"reason"`
}

// GuardSources returns what the guards read, and whether there are any.
func (c *Catalog) GuardSources() (sources []string, guarded bool) {
	return c.reads.of(c.guards...).all.sorted(), len(c.guards) > 0
}

// Vetoes asks the guards about actions, keyed by ID, and returns a reason for each that must not run.
// A guard that cannot decide vetoes them all.
func (e *Engine) Vetoes(ctx context.Context, state *snapshot.Snapshot, actions map[string]verbs.Action) (map[string]string, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if err := e.use(state); err != nil {
		return nil, err
	}
	reasons := map[string]string{}
	if len(e.catalog.guards) == 0 || len(actions) == 0 {
		return reasons, nil
	}
	if err := e.showPlan(state, actions); err != nil {
		return nil, err
	}
	for _, guard := range e.catalog.guards {
		name := strings.ReplaceAll(strings.Join(segments(guard)[1:], "/"), "_", "-")
		vetoes, err := e.askGuard(ctx, guard, state, actions)
		if err != nil {
			return nil, fmt.Errorf("guard %s: %w", name, err)
		}
		for _, veto := range vetoes {
			reasons[veto.Action] = cmp.Or(reasons[veto.Action], veto.Reason+" (guard "+name+")")
		}
	}
	return reasons, ctx.Err()
}

// showPlan adds the actions to the input.
func (e *evaluator) showPlan(state *snapshot.Snapshot, actions map[string]verbs.Action) error {
	var plan guardedPlan
	for _, id := range slices.Sorted(maps.Keys(actions)) {
		resource, found := state.Find(actions[id].Target)
		if !found {
			resource = json.RawMessage("{}")
		}
		plan.Actions = append(plan.Actions, guardedAction{ID: id, Action: actions[id], Resource: resource})
	}
	term, err := toTerm(plan)
	if err == nil {
		e.usePlan(term)
	}
	return err
}

func (e *evaluator) askGuard(ctx context.Context, guard ast.Ref, state *snapshot.Snapshot, actions map[string]verbs.Action) ([]veto, error) {
	var vetoes []veto
	var term *ast.Term
	ref := child(guard, "vetoes")
	obstacle := e.catalog.reads.of(ref).strict.unknown(state)
	if obstacle == "" {
		var err error
		if term, err = e.value(ctx, ref); err != nil {
			obstacle = err.Error()
		}
	}
	if obstacle != "" {
		for id := range actions {
			vetoes = append(vetoes, veto{Action: id, Reason: "the guard cannot decide: " + obstacle})
		}
		return vetoes, nil
	}
	if err := decodeSet(term, "veto", &vetoes); err != nil {
		return nil, fmt.Errorf("%w; a veto has action and reason", err)
	}
	for _, veto := range vetoes {
		if _, planned := actions[veto.Action]; !planned || veto.Reason == "" {
			return nil, fmt.Errorf("its veto of %q needs a reason and the id of one of input.plan.actions", veto.Action)
		}
	}
	return vetoes, nil
}
