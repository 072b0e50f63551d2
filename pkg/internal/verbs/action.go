// Package verbs is the closed set of changes that the plugin can make. Each verb is one definition
// (see definition.go) and one line in the table (see table.go). Order and retries are the callers' job.
package verbs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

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

// The gates that --allow opens.
const (
	Disruptive    = "disruptive"
	Delete        = "delete"
	ReleaseIPs    = "release-ips"
	DeleteVolumes = "delete-volumes"
)

// Gates lists every gate, in the order in which they are printed.
var Gates = []string{Disruptive, Delete, ReleaseIPs, DeleteVolumes}

// newPrefix starts the ID of something that the plan itself creates.
const newPrefix = "new:"

// IsNew reports whether an ID stands for something that is not created yet.
func IsNew(id string) bool { return strings.HasPrefix(id, newPrefix) }

// Check validates the actions of one finding against a snapshot, and returns them with all their gates.
func Check(actions []Action, state *snapshot.Snapshot) ([]Action, error) {
	changes := make([]Change, len(actions))
	created, deletionGates := map[string]bool{}, map[string][]string{}
	for i, action := range actions {
		change, err := parse(action, true)
		if err == nil {
			change, err = change.completed(state)
		}
		if err != nil {
			return nil, err
		}
		changes[i] = change
		if change.Creates() {
			created[change.Target.Key()] = true
		} else if change.Deletes() {
			deletionGates[change.Target.Key()] = change.params.gates
		}
	}
	checked := make([]Action, len(actions))
	for i, change := range changes {
		for _, ref := range append(change.newGroups(), change.Target) {
			if _, found := state.Find(ref); !found && !created[ref.Key()] {
				return nil, fmt.Errorf("the target %s of %s is not in the snapshot, and the finding does not create it", ref, change.Verb)
			}
		}
		own, partOfDeletion := deletionGates[change.params.partOf.Key()]
		if !partOfDeletion {
			own = change.params.gates
		}
		checked[i] = change.Action
		checked[i].Needs = MergeGates(own, actions[i].Needs)
	}
	return checked, nil
}

// completed adds the parameters that the verb takes from its target.
func (c Change) completed(state *snapshot.Snapshot) (Change, error) {
	if !c.params.incomplete {
		return c, nil
	}
	target, err := c.Find(state)
	if err != nil {
		return Change{}, err
	}
	c.params = c.verb.completed(target, c.params)
	c.Params, err = json.Marshal(c.params.value)
	return c, err
}

// MergeGates returns the gates in any of the lists, once each and in order.
func MergeGates(lists ...[]string) []string {
	merged := []string{}
	for _, gate := range Gates {
		if slices.ContainsFunc(lists, func(list []string) bool { return slices.Contains(list, gate) }) {
			merged = append(merged, gate)
		}
	}
	return merged
}

// CheckGates refuses a name that is no gate.
func CheckGates(names []string) error {
	for _, name := range names {
		if !slices.Contains(Gates, name) {
			return fmt.Errorf("%q is not a gate; the gates are %s", name, strings.Join(Gates, ", "))
		}
	}
	return nil
}

// Parse validates an action by itself. It leaves Needs as they are: only Check derives them.
func Parse(action Action) (Change, error) { return parse(action, false) }

func parse(action Action, fromRule bool) (Change, error) {
	verb, known := byName[action.Verb]
	if !known || fromRule && verb.traits().reserved {
		return Change{}, fmt.Errorf("%q is not a verb; the verbs are %s", action.Verb, strings.Join(names(), ", "))
	}
	params, err := verb.decode(action.Params, fromRule)
	if err = cmp.Or(err, checkTarget(verb, action.Target), CheckGates(action.Needs)); err != nil {
		return Change{}, fmt.Errorf("%s: %w", action.Verb, err)
	}
	if action.Params, err = json.Marshal(params.value); err != nil {
		return Change{}, err
	}
	if verb.traits().creates {
		action.Target.Name = strings.TrimPrefix(action.Target.ID, newPrefix)
	}
	return Change{Action: action, verb: verb, params: params}, nil
}

func checkTarget(verb verb, target snapshot.Ref) error {
	kind, inKubernetes := verb.target()
	switch {
	case target.Kind != kind:
		return fmt.Errorf("its target must be a %s, not %q", kind, target.Kind)
	case inKubernetes && (target.Name == "" || target.ID != ""):
		return fmt.Errorf("a %s is named by its name, and has no id", kind)
	case !inKubernetes && (target.ID == "" || target.Namespace != ""):
		return fmt.Errorf("a %s is named by its id, and has no namespace", kind)
	case verb.traits().creates && (!IsNew(target.ID) || target.ID == newPrefix):
		return fmt.Errorf("its target's id must be %s<name>, not %q", newPrefix, target.ID)
	}
	return nil
}
