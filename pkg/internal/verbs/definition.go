package verbs

import (
	"context"
	"encoding/json"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Sign says whether a verb adds, edits or removes. Every removal is judged twice before it runs.
type Sign string

// The signs, as a plan prints them.
const (
	Adds    Sign = "+"
	Edits   Sign = "~"
	Removes Sign = "-"
)

// HoldEffect says what becomes of a finding's other actions when this one is held.
type HoldEffect int

const (
	// HoldsOthers holds them too: half of a repair may do harm.
	HoldsOthers HoldEffect = iota
	// HoldsOthersIfAlone lets them run if the finding has another action of the same verb that runs.
	HoldsOthersIfAlone
	// HoldsNone lets them run.
	HoldsNone
)

// about holds what is true of a verb whatever its parameters.
type about struct {
	name, summary string
	sign          Sign
	stage         Stage
	whenHeld      HoldEffect
	// gates are always needed. gateNote documents those that gatesFor adds.
	gates    []string
	gateNote string
	// creates and deletes are for whole resources. A deletion counts against --max-deletes, and is done once a read finds nothing.
	creates, deletes bool
	// reserved keeps a verb from rules: only the planner or an undo uses it.
	reserved bool
	// batched lets one write carry several actions on a target.
	batched bool
	// unproven says whose work the outcome is, where a snapshot cannot show it.
	unproven string
	// reversedBy is the verb of the inverse. A verb that has none says why in irreversible.
	reversedBy, irreversible string
	// quota is how much of each Neutron quota one action takes.
	quota map[string]int
}

// definition is one verb, on targets of type O and with parameters of type P.
// The functions up to write are required (effect unless it is unproven); the rest may be nil.
type definition[O, P any] struct {
	about
	on resource[O]

	// describe completes "Router/alpha: ...", as in "add route 10.244.2.0/24 via 10.0.1.12".
	describe func(P) string
	// effect makes the change on a snapshot. The batch holds only actions that are not done or refused.
	effect func(state *snapshot.Snapshot, target object[O], batch []P) error
	// write sends the change once, for a target that was just read. The caller reads again and retries.
	// The batch has one item unless the verb is batched. See refuse and again for its errors.
	write func(ctx context.Context, clients *Clients, target object[O], batch []P) error

	validate func(P) error
	// canonical respells what a rule asks for. Undo restores text exactly, and so bypasses it.
	canonical func(P) P
	// complete adds the parameters that a rule need not give, from the target in the snapshot.
	complete func(*O, P) P
	gatesFor func(P) []string
	// partOf names a resource whose deletion needs this change. In a finding that deletes it, the change has the deletion's gates.
	partOf   func(P) snapshot.Ref
	stageFor func(P) Stage
	// find replaces the resource's read, where finding the target takes the parameters.
	find func(ctx context.Context, clients *Clients, ref snapshot.Ref, params P) (json.RawMessage, error)
	// created finds in a snapshot what an earlier run of a verb that creates has made.
	created func(state *snapshot.Snapshot, ref snapshot.Ref, params P) json.RawMessage
	// done reports whether the target already is as wanted. If it is nil, an accepted write counts,
	// and one whose reply was lost is repeated.
	done func(*O, P) bool
	// guard says why the target must not be written, whatever a policy asks. It sees the snapshot and every fresh read.
	guard func(*O, P) string
	// obstacle is a guard that needs the rest of the snapshot, as it will be at the action's turn. write must repeat it live.
	obstacle func(state *snapshot.Snapshot, target *O, params P) string
	// relations ties the action to others, of any finding.
	relations func(*O, P) Relations
	// groups points at the parameters that hold a security group's ID, which may be that of a new one.
	groups func(*P) []*string
	// inverse gives the parameters of reversedBy, from the target before the write. It returns nil if there is nothing to reverse.
	inverse func(before *O, params P) any
	// limit warns of a limit that the target will exceed.
	limit func(state *snapshot.Snapshot, after *O) string
}

// Relations ties an action to the others of a plan.
type Relations struct {
	// An action runs after those of earlier stages that provide what it awaits. The words are free: "port/<id>".
	Provides, Awaits []string
	// Follows is Awaits for a removal and the additions that may replace it. An addition that is held does not hold the removal:
	// the proof decides whether the removal is safe without it.
	Follows []string
	// Sets gives parts of the target a value. Two actions that give one part different values conflict.
	Sets map[string]string
}

// resource is a kind of target.
type resource[O any] struct {
	kind         string
	inKubernetes bool
	read         func(ctx context.Context, clients *Clients, ref snapshot.Ref) (json.RawMessage, error)
	// busy names the passing state that the target is in, such as PENDING_UPDATE. Apply waits it out, before and after a write.
	busy func(*O) string
}

// object is a target as it was read. Only a verb that creates ever sees one whose value is nil.
type object[O any] struct {
	ref   snapshot.Ref
	raw   json.RawMessage
	value *O
	// written is set once an earlier write of the same change may have reached it.
	written bool
}

// noParams is P for a verb that has none.
type noParams struct{}
