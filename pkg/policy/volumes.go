package policy

import (
	"context"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

var missingConsent = ast.MustParseRef("data.lib.volumes.missing_consent")

// volumeVetoes keeps every policy, not only the built-in one, from deleting data without the user's word.
func (e *evaluator) volumeVetoes(ctx context.Context, state *snapshot.Snapshot, actions map[string]verbs.Action) (map[string]string, error) {
	reasons := map[string]string{}
	for id, action := range actions {
		if action.Verb != "volume.delete" && action.Verb != "volume-snapshot.delete" {
			continue
		}
		var resource any = action.Target
		if stored, found := state.Find(action.Target); found {
			resource = stored
		}
		argument, err := toTerm(resource)
		if err != nil {
			return nil, err
		}
		missing, err := e.value(ctx, missingConsent, argument)
		if err != nil {
			return nil, err
		}
		if missing == nil {
			continue
		}
		var reason string
		if err := fromTerm(missing, &reason); err != nil {
			return nil, err
		}
		reasons[id] = reason
	}
	return reasons, nil
}
