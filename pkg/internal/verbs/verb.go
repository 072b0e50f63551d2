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

// verb is a definition with its types hidden. It has a method only for what takes a target. An Object's value is a *O.
type verb interface {
	traits() *about
	target() (kind string, inKubernetes bool)
	paramsType() reflect.Type
	decode(params json.RawMessage, fromRule bool) (*parameters, error)
	completed(target Object, params *parameters) *parameters
	readTarget(ctx context.Context, clients *Clients, ref snapshot.Ref, params *parameters) (json.RawMessage, error)
	createdIn(state *snapshot.Snapshot, ref snapshot.Ref, params *parameters) json.RawMessage
	decodeTarget(raw json.RawMessage) (Object, error)
	isDone(target Object, params *parameters) bool
	refusal(state *snapshot.Snapshot, target Object, params *parameters) string
	relationsOf(target Object, params *parameters) Relations
	inverseOf(target Object, params *parameters) any
	limitOf(state *snapshot.Snapshot, target Object) string
	predict(state *snapshot.Snapshot, target Object, batch []Change) error
	send(ctx context.Context, clients *Clients, target Object, batch []Change) error
}

// parameters is an action's *P, with all that the definition derives from that alone.
type parameters struct {
	value                  any
	describe               func() string
	gates                  []string
	stage                  Stage
	partOf                 snapshot.Ref
	groups                 []*string
	observable, incomplete bool
}

func (d *definition[O, P]) traits() *about           { return &d.about }
func (d *definition[O, P]) target() (string, bool)   { return d.on.kind, d.on.inKubernetes }
func (d *definition[O, P]) paramsType() reflect.Type { return reflect.TypeFor[P]() }

func (d *definition[O, P]) derive(params *P) *parameters {
	return &parameters{
		value: params, describe: func() string { return d.describe(*params) },
		gates: slices.Concat(d.gates, optional(d.gatesFor, *params, nil)), stage: optional(d.stageFor, *params, d.stage),
		partOf: optional(d.partOf, *params, snapshot.Ref{}), groups: optional(d.groups, params, nil),
		observable: d.done != nil || d.deletes, incomplete: d.complete != nil,
	}
}

func optional[A, R any](hook func(A) R, argument A, otherwise R) R {
	if hook == nil {
		return otherwise
	}
	return hook(argument)
}

func (d *definition[O, P]) decode(raw json.RawMessage, fromRule bool) (*parameters, error) {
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
	return d.derive(params), nil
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

func (d *definition[O, P]) completed(target Object, params *parameters) *parameters {
	if target.Gone() {
		return params
	}
	return d.derive(new(d.complete(target.value.(*O), *params.value.(*P))))
}

func (d *definition[O, P]) readTarget(ctx context.Context, clients *Clients, ref snapshot.Ref, params *parameters) (json.RawMessage, error) {
	if d.find != nil {
		return d.find(ctx, clients, ref, *params.value.(*P))
	}
	return d.on.read(ctx, clients, ref)
}

func (d *definition[O, P]) createdIn(state *snapshot.Snapshot, ref snapshot.Ref, params *parameters) json.RawMessage {
	if d.created == nil {
		return nil
	}
	return d.created(state, ref, *params.value.(*P))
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

func (d *definition[O, P]) isDone(target Object, params *parameters) bool {
	if target.Gone() {
		return d.sign == Removes
	}
	return d.done != nil && d.done(target.value.(*O), *params.value.(*P))
}

func (d *definition[O, P]) refusal(state *snapshot.Snapshot, target Object, params *parameters) string {
	switch {
	case target.Gone() && d.creates:
		return ""
	case target.Gone():
		return "it no longer exists"
	}
	if d.guard != nil {
		if reason := d.guard(target.value.(*O), *params.value.(*P)); reason != "" {
			return reason
		}
	}
	if d.obstacle == nil || state == nil {
		return ""
	}
	return d.obstacle(state, target.value.(*O), *params.value.(*P))
}

func (d *definition[O, P]) relationsOf(target Object, params *parameters) Relations {
	if d.relations == nil || target.Gone() {
		return Relations{}
	}
	return d.relations(target.value.(*O), *params.value.(*P))
}

func (d *definition[O, P]) inverseOf(target Object, params *parameters) any {
	if d.inverse == nil {
		return nil
	}
	return d.inverse(target.value.(*O), *params.value.(*P))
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
		params[i] = *change.params.value.(*P)
	}
	return object[O]{ref: batch[0].Target, raw: target.raw, value: target.value.(*O), written: target.Written}, params
}
