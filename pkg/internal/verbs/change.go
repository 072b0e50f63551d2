package verbs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Change is a valid action.
type Change struct {
	Action
	verb   verb
	params *parameters
}

// Object is a target as a snapshot or a read showed it. It serves the changes of one verb on that target.
type Object struct {
	// Busy names the passing state in which the target takes no write, or is empty.
	Busy string
	// Written tells Write that an earlier write of the same change may have reached the target.
	Written bool

	raw   json.RawMessage
	value any
}

// Gone reports whether the target does not exist.
func (o Object) Gone() bool { return o.raw == nil }

// ID is the ID of an OpenStack target.
func (o Object) ID() string { return shapes.ID(o.raw) }

// ID depends on the verb, the target and the parameters alone, so it is the same in every plan.
func (c Change) ID() string {
	return digest(c.Verb + "\x00" + c.Target.Key() + "\x00" + string(c.Params))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// Describe says what happens to the target. It calls groups by name where the state, which may be nil, has them.
func (c Change) Describe(state *snapshot.Snapshot) string {
	text := c.params.describe()
	for _, id := range c.params.groups {
		text = strings.ReplaceAll(text, *id, groupName(state, *id))
	}
	return text
}

// Sign says whether the change adds, edits or removes.
func (c Change) Sign() Sign { return c.verb.traits().sign }

// Stage is the change's place in the order.
func (c Change) Stage() Stage { return c.params.stage }

// WhenHeld says whether a finding's other actions can run without this one.
func (c Change) WhenHeld() HoldEffect { return c.verb.traits().whenHeld }

// Creates reports whether the target is a new resource.
func (c Change) Creates() bool { return c.verb.traits().creates }

// Deletes reports whether the whole target is deleted.
func (c Change) Deletes() bool { return c.verb.traits().deletes }

// Breaks reports whether the change takes away what traffic may still use, and so must wait for its replacement.
func (c Change) Breaks() bool { return c.Stage() >= stageRemovePair }

// Unproven says why a snapshot cannot show the outcome, or is empty.
func (c Change) Unproven() string { return c.verb.traits().unproven }

// Irreversible says why undo cannot reverse the change, or is empty.
func (c Change) Irreversible() string { return c.verb.traits().irreversible }

// Quota is how much of each Neutron quota the change takes.
func (c Change) Quota() map[string]int { return c.verb.traits().quota }

// InKubernetes reports whether the target is a Kubernetes object.
func (c Change) InKubernetes() bool {
	_, inKubernetes := c.verb.target()
	return inKubernetes
}

// Observable reports whether a read shows that the change is done. If not, only the write's reply does.
func (c Change) Observable() bool { return c.params.observable }

// Joins reports whether one write can carry both changes.
func (c Change) Joins(other Change) bool {
	return c.verb == other.verb && c.verb.traits().batched && c.Target.Key() == other.Target.Key()
}

// Find returns the target in a snapshot.
func (c Change) Find(state *snapshot.Snapshot) (Object, error) {
	raw, _ := state.Find(c.Target)
	return c.verb.decodeTarget(raw)
}

// CreatedAs returns the ID of the resource in a snapshot that the change made on an earlier run, or "".
func (c Change) CreatedAs(state *snapshot.Snapshot) string {
	return shapes.ID(c.verb.createdIn(state, c.Target, c.params))
}

// Read returns the target as it is now.
func (c Change) Read(ctx context.Context, clients *Clients) (Object, error) {
	raw, err := c.verb.readTarget(ctx, clients, c.Target, c.params)
	if err != nil && !failure(err).Gone {
		return Object{}, err
	}
	return c.verb.decodeTarget(raw)
}

// Done reports whether the target already is as the change wants it.
func (c Change) Done(target Object) bool { return c.verb.isDone(target, c.params) }

// Refusal says why the change must not be made, or is empty. Without a state it judges the target alone.
func (c Change) Refusal(state *snapshot.Snapshot, target Object) string {
	return c.verb.refusal(state, target, c.params)
}

// Limit warns of a limit that the changed target exceeds, or is empty.
func (c Change) Limit(state *snapshot.Snapshot, after Object) string {
	return c.verb.limitOf(state, after)
}

// Relations ties the change to others. The keys of Sets are unique across targets.
func (c Change) Relations(target Object) Relations {
	own := c.verb.relationsOf(target, c.params)
	key := c.Target.Key()
	all := Relations{Provides: own.Provides, Awaits: own.Awaits, Follows: own.Follows, Sets: make(map[string]string, len(own.Sets)+1)}
	for part, value := range own.Sets {
		all.Sets[key+" "+part] = value
	}
	switch {
	case c.Deletes():
		all.Sets[key] = absent
	case c.Sign() == Adds:
		all.Sets[key] = present
		for _, id := range c.params.groups {
			all.Sets[groupRef(*id).Key()] = present
		}
	}
	if c.Creates() {
		all.Provides = append(all.Provides, c.Target.ID)
	} else {
		all.Awaits = append(all.Awaits, c.Unresolved()...)
	}
	return all
}

// Values for Relations.Sets.
const (
	present = "present"
	absent  = "absent"
)

// Inverse returns what reverses the change to a target as it was before, or nil.
func (c Change) Inverse(before Object) (*Action, error) {
	params := c.verb.inverseOf(before, c.params)
	if params == nil {
		return nil, nil
	}
	raw, err := json.Marshal(params)
	return &Action{Verb: c.verb.traits().reversedBy, Target: c.Target, Params: raw, Needs: []string{}}, err
}

// ParseInverse validates a recorded inverse: it must be the verb that reverses this one, on the same target.
func (c Change) ParseInverse(recorded Action) (Change, error) {
	if recorded.Verb != c.verb.traits().reversedBy || recorded.Target.Key() != c.Target.Key() {
		return Change{}, fmt.Errorf("%s on %s does not reverse %s on %s", recorded.Verb, recorded.Target, c.Verb, c.Target)
	}
	return Parse(recorded)
}

// Predict makes changes of one verb on one target in a snapshot.
func Predict(state *snapshot.Snapshot, target Object, batch []Change) error {
	return batch[0].verb.predict(state, target, batch)
}

// Write sends changes that join one another, once. The target must be fresh from Read.
func Write(ctx context.Context, clients *Clients, target Object, batch []Change) error {
	return batch[0].verb.send(ctx, clients, target, batch)
}

func (c Change) newGroups() []snapshot.Ref {
	var refs []snapshot.Ref
	for _, id := range c.params.groups {
		if IsNew(*id) {
			refs = append(refs, groupRef(*id))
		}
	}
	return refs
}

// Unresolved lists the new resources that must exist before the change can be made.
func (c Change) Unresolved() []string {
	var ids []string
	if IsNew(c.Target.ID) && !c.Creates() {
		ids = append(ids, c.Target.ID)
	}
	for _, ref := range c.newGroups() {
		ids = append(ids, ref.ID)
	}
	return ids
}

// Resolve puts the real IDs of created resources in place of their new:<name>.
func (c Change) Resolve(created map[string]string) (Change, error) {
	if len(c.Unresolved()) == 0 {
		return c, nil
	}
	resolved, err := Parse(c.Action)
	if err != nil {
		return Change{}, err
	}
	for _, id := range append(resolved.params.groups, &resolved.Target.ID) {
		if actual, ok := created[*id]; ok {
			*id = actual
		}
	}
	resolved.Params, err = json.Marshal(resolved.params.value)
	return resolved, err
}
