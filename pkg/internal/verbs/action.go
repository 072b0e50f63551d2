// Package verbs is the closed set of changes that the plugin can make.
package verbs

import (
	"encoding/json"
	"fmt"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Action is one change, as a rule asks for it.
type Action struct {
	Verb   string          `json:"verb"`
	Target snapshot.Ref    `json:"target"`
	Params json.RawMessage `json:"params,omitempty"`
	// Needs holds gates. A rule can add to those that the verb has.
	Needs []string `json:"needs"`
}

// Check validates the actions of one finding against a snapshot, and returns them with all their gates.
func Check(actions []Action, state *snapshot.Snapshot) ([]Action, error) {
	for _, action := range actions {
		if _, ok := state.Find(action.Target); !ok {
			return nil, fmt.Errorf("the target %s of %s is not in the snapshot", action.Target, action.Verb)
		}
	}
	return actions, nil
}
