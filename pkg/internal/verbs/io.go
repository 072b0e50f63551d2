package verbs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// RefusedError is a write that we ourselves decline, having sent nothing.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }

func refuse(format string, args ...any) error {
	return &RefusedError{Reason: fmt.Sprintf(format, args...)}
}

// againError marks a refusal as worth a fresh read and another try, beyond those that Retryable knows.
type againError struct{ error }

func (e againError) Unwrap() error { return e.error }

func again(err error) error { return againError{err} }

// partialError is the failure of a write's later request, after an earlier one took effect.
type partialError struct{ error }

func (e partialError) Unwrap() error { return e.error }

// Partial reports whether a failed write left a part of its change, which a read of the target may not show.
func Partial(err error) bool {
	_, partial := errors.AsType[partialError](err)
	return partial
}

// Retryable reports whether a failed write is worth a fresh read and another try.
func Retryable(err error) bool {
	if _, marked := errors.AsType[againError](err); marked {
		return true
	}
	switch failed := failure(err); failed.Status {
	case http.StatusConflict:
		// Kubernetes says Conflict, and a busy Octavia gives no type. Neutron's 409s name a lasting cause.
		return failed.Type == "Conflict" || failed.Type == ""
	case http.StatusPreconditionFailed, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	default:
		return failed.Lost || failed.Gone || failed.Status >= http.StatusInternalServerError
	}
}

// readByID is the read of an OpenStack resource, whose reply wraps it in key.
func readByID(service Service, collection, key string) func(context.Context, *Clients, snapshot.Ref) (json.RawMessage, error) {
	return func(ctx context.Context, clients *Clients, ref snapshot.Ref) (json.RawMessage, error) {
		return clients.OpenStack.Get(ctx, service, pathOf(collection, ref.ID), key)
	}
}

// neutron sends one request. Only an old read makes a header from ifMatch fail: it is no lock.
func (c *Clients) neutron(ctx context.Context, method, path string, header http.Header, body any) error {
	_, err := c.OpenStack.Do(ctx, Request{Service: networkService, Method: method, Path: path, Header: header, Body: body})
	return err
}

// ifMatch is empty for a cloud without revisions, where an object has no number.
func ifMatch(object json.RawMessage) http.Header {
	var resource struct {
		Revision *int `json:"revision_number"`
	}
	if shapes.Decode(object, &resource) != nil || resource.Revision == nil {
		return nil
	}
	return http.Header{"If-Match": {"revision_number=" + strconv.Itoa(*resource.Revision)}}
}

// updateField is the body that changes one field and leaves out the rest: {"port": {"security_groups": value}}.
func updateField[T any](key, field string, value T) map[string]map[string]T {
	return map[string]map[string]T{key: {field: value}}
}

// putField is the effect of changing one top-level field of a target.
func putField[O, T any](state *snapshot.Snapshot, target object[O], field string, value T) error {
	return state.SetFields(target.ref, map[string]T{field: value})
}

// removeTarget is the effect of a deletion that takes nothing else with it.
func removeTarget[O, P any](state *snapshot.Snapshot, target object[O], _ []P) error {
	state.Remove(target.ref)
	return nil
}

// sameParams is the inverse of a verb whose opposite takes the same parameters.
func sameParams[O, P any](_ *O, params P) any { return params }

func gateIf(condition bool, gate string) []string {
	if condition {
		return []string{gate}
	}
	return nil
}

// unsent is the error of a read that a write depends on. It hides the cause's type, which would pass for a write in doubt.
func unsent(err error) error {
	plain := errors.New(err.Error())
	if Retryable(err) {
		return again(plain)
	}
	return plain
}
