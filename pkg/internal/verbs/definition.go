package verbs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	fastjson "github.com/go-json-experiment/json"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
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

// Bond says what becomes of a finding's other actions when this one is held.
type Bond int

const (
	// Together holds them too: half of a repair may do harm.
	Together Bond = iota
	// AnyOfVerb lets them run if the finding has another action of the same verb that runs.
	AnyOfVerb
	// Loose lets them run.
	Loose
)

// about holds what is true of a verb whatever its parameters.
type about struct {
	name, summary string
	sign          Sign
	stage         Stage
	bond          Bond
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

// verb is a definition with its types hidden. Parameters are a *P, and an Object's value is a *O.
type verb interface {
	traits() *about
	target() (kind string, inKubernetes bool)
	paramsType() reflect.Type
	decode(params json.RawMessage, fromRule bool) (any, error)
	completes() bool
	completed(target Object, params any) any
	gatesOf(params any) []string
	partOfDeletion(params any) snapshot.Ref
	stageOf(params any) Stage
	groupsOf(params any) []*string
	text(params any) string
	readTarget(ctx context.Context, clients *Clients, ref snapshot.Ref, params any) (json.RawMessage, error)
	createdIn(state *snapshot.Snapshot, ref snapshot.Ref, params any) json.RawMessage
	decodeTarget(raw json.RawMessage) (Object, error)
	observable() bool
	isDone(target Object, params any) bool
	refusal(state *snapshot.Snapshot, target Object, params any) string
	relationsOf(target Object, params any) Relations
	inverseOf(target Object, params any) any
	limitOf(state *snapshot.Snapshot, target Object) string
	predict(state *snapshot.Snapshot, target Object, batch []Change) error
	send(ctx context.Context, clients *Clients, target Object, batch []Change) error
}

func (d *definition[O, P]) traits() *about           { return &d.about }
func (d *definition[O, P]) target() (string, bool)   { return d.on.kind, d.on.inKubernetes }
func (d *definition[O, P]) paramsType() reflect.Type { return reflect.TypeFor[P]() }
func (d *definition[O, P]) text(params any) string   { return d.describe(*params.(*P)) }
func (d *definition[O, P]) completes() bool          { return d.complete != nil }
func (d *definition[O, P]) observable() bool         { return d.done != nil || d.deletes }

func (d *definition[O, P]) decode(raw json.RawMessage, fromRule bool) (any, error) {
	params := new(P)
	if len(bytes.TrimSpace(raw)) > 0 {
		if err := fastjson.Unmarshal(raw, params, fastjson.RejectUnknownMembers(true)); err != nil {
			return nil, d.explain(err)
		}
	}
	if d.validate != nil {
		if err := d.validate(*params); err != nil {
			return nil, err
		}
	}
	if fromRule && d.canonical != nil {
		*params = d.canonical(*params)
	}
	return params, nil
}

func (d *definition[O, P]) explain(err error) error {
	semantic, ok := errors.AsType[*fastjson.SemanticError](err)
	switch {
	case !ok || semantic.JSONPointer == "":
		return errors.New("its params are not an object")
	case !errors.Is(err, fastjson.ErrUnknownName):
		return fmt.Errorf("its parameter %q has the wrong type", semantic.JSONPointer.LastToken())
	}
	var known []string
	for _, param := range paramsOf(d.paramsType()) {
		known = append(known, param.Name)
	}
	return fmt.Errorf("it has no parameter %q; it takes [%s]", semantic.JSONPointer.LastToken(), strings.Join(known, ", "))
}

func (d *definition[O, P]) gatesOf(params any) []string {
	if d.gatesFor == nil {
		return d.gates
	}
	return slices.Concat(d.gates, d.gatesFor(*params.(*P)))
}

func (d *definition[O, P]) completed(target Object, params any) any {
	if d.complete == nil || target.Gone() {
		return params
	}
	return new(d.complete(target.value.(*O), *params.(*P)))
}

func (d *definition[O, P]) partOfDeletion(params any) snapshot.Ref {
	if d.partOf == nil {
		return snapshot.Ref{}
	}
	return d.partOf(*params.(*P))
}

func (d *definition[O, P]) stageOf(params any) Stage {
	if d.stageFor == nil {
		return d.stage
	}
	return d.stageFor(*params.(*P))
}

func (d *definition[O, P]) groupsOf(params any) []*string {
	if d.groups == nil {
		return nil
	}
	return d.groups(params.(*P))
}

func (d *definition[O, P]) readTarget(ctx context.Context, clients *Clients, ref snapshot.Ref, params any) (json.RawMessage, error) {
	if d.find != nil {
		return d.find(ctx, clients, ref, *params.(*P))
	}
	return d.on.read(ctx, clients, ref)
}

func (d *definition[O, P]) createdIn(state *snapshot.Snapshot, ref snapshot.Ref, params any) json.RawMessage {
	if d.created == nil {
		return nil
	}
	return d.created(state, ref, *params.(*P))
}

func (d *definition[O, P]) decodeTarget(raw json.RawMessage) (Object, error) {
	if raw == nil {
		return Object{value: (*O)(nil)}, nil
	}
	value := new(O)
	if err := shapes.Decode(raw, value); err != nil {
		return Object{}, fmt.Errorf("the %s cannot be read: %w", d.on.kind, err)
	}
	target := Object{raw: raw, value: value}
	if d.on.busy != nil {
		target.Busy = d.on.busy(value)
	}
	return target, nil
}

func (d *definition[O, P]) isDone(target Object, params any) bool {
	if target.Gone() {
		return d.sign == Removes
	}
	return d.done != nil && d.done(target.value.(*O), *params.(*P))
}

func (d *definition[O, P]) refusal(state *snapshot.Snapshot, target Object, params any) string {
	switch {
	case target.Gone() && d.creates:
		return ""
	case target.Gone():
		return "it no longer exists"
	}
	if d.guard != nil {
		if reason := d.guard(target.value.(*O), *params.(*P)); reason != "" {
			return reason
		}
	}
	if d.obstacle == nil || state == nil {
		return ""
	}
	return d.obstacle(state, target.value.(*O), *params.(*P))
}

func (d *definition[O, P]) relationsOf(target Object, params any) Relations {
	if d.relations == nil || target.Gone() {
		return Relations{}
	}
	return d.relations(target.value.(*O), *params.(*P))
}

func (d *definition[O, P]) inverseOf(target Object, params any) any {
	if d.inverse == nil {
		return nil
	}
	return d.inverse(target.value.(*O), *params.(*P))
}

func (d *definition[O, P]) limitOf(state *snapshot.Snapshot, target Object) string {
	if d.limit == nil || target.Gone() {
		return ""
	}
	return d.limit(state, target.value.(*O))
}

func (d *definition[O, P]) predict(state *snapshot.Snapshot, target Object, batch []Change) error {
	if d.effect == nil {
		return nil
	}
	typed, params := d.typed(target, batch)
	return d.effect(state, typed, params)
}

func (d *definition[O, P]) send(ctx context.Context, clients *Clients, target Object, batch []Change) error {
	typed, params := d.typed(target, batch)
	return d.write(ctx, clients, typed, params)
}

func (d *definition[O, P]) typed(target Object, batch []Change) (object[O], []P) {
	params := make([]P, len(batch))
	for i, change := range batch {
		params[i] = *change.params.(*P)
	}
	return object[O]{ref: batch[0].Target, raw: target.raw, value: target.value.(*O), written: target.Written}, params
}
