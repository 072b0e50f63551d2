package policy

import (
	"context"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

var gateReasons = ast.MustParseRef("data.lib.internal.gates.reasons")

// Disruptive takes actions that would run together, keyed by ID. It returns a reason for each that may admit
// more traffic than the cluster needs, or undo a deliberate restriction.
func (e *Engine) Disruptive(ctx context.Context, state *snapshot.Snapshot, actions map[string]verbs.Action) (map[string]string, error) {
	var reasons map[string]string
	err := e.askAbout(ctx, state, gateReasons, actions, &reasons)
	return reasons, err
}

// Only returns an engine that evaluates one of e's rules, and shares what e remembers.
func (e *Engine) Only(name string) *Engine {
	narrow := *e
	narrow.rules = slices.DeleteFunc(slices.Clone(e.rules), func(rule *Rule) bool { return rule.Name != name })
	return &narrow
}

// WithoutBuiltIns returns an engine with only the organisation's rules.
func (e *Engine) WithoutBuiltIns() *Engine {
	narrow := *e
	narrow.rules = slices.DeleteFunc(slices.Clone(e.rules), func(rule *Rule) bool { return rule.Origin == builtInOrigin })
	return &narrow
}
