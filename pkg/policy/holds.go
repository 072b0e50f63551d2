package policy

import (
	"cmp"
	"context"
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

var builtInGuard = ast.MustParseRef("data.lib.internal.guard.holds")

// Holds is Vetoes for the actions of a plan. It also asks the built-in guard, which holds a deletion until this cluster
// is shown to be the resource's owner. An undo removes only what its journal shows that we added, and asks Vetoes alone.
func (e *Engine) Holds(ctx context.Context, state *snapshot.Snapshot, actions map[string]verbs.Action) (map[string]string, error) {
	reasons, err := e.Vetoes(ctx, state, actions)
	if err != nil || len(actions) == 0 {
		return reasons, err
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if err := e.use(state); err != nil {
		return nil, err
	}
	held, err := e.askBuiltInGuard(ctx, actions)
	if err != nil {
		return nil, fmt.Errorf("cannot tell whether the planned deletions are this cluster's: %w", err)
	}
	for id, reason := range held {
		reasons[id] = cmp.Or(reasons[id], reason)
	}
	return reasons, nil
}

func (e *Engine) askBuiltInGuard(ctx context.Context, actions map[string]verbs.Action) (map[string]string, error) {
	argument, err := toTerm(actions)
	if err != nil {
		return nil, err
	}
	answer, err := e.value(ctx, builtInGuard, argument)
	if err != nil {
		return nil, err
	}
	var held map[string]string
	err = fromTerm(answer, &held)
	return held, err
}
