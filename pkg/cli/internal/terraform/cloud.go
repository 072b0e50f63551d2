package terraform

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	fastjson "github.com/go-json-experiment/json"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// cloud is the copy of a snapshot that a plan changes.
type cloud struct{ *snapshot.Snapshot }

// plannedID stands in for the ID that the cloud will give a new resource.
func plannedID(address string) string {
	sum := sha256.Sum256([]byte(address))
	return fmt.Sprintf("00000000-0000-4000-8000-%x", sum[:6])
}

// longAgo dates what a plan makes, so that the prediction is of the settled state and not of one in transition.
func (c *cloud) longAgo() string { return c.TakenAt.AddDate(0, 0, -30).Format(time.RFC3339) }

func (c *cloud) neutron(id, name string) shapes.NeutronResource {
	return shapes.NeutronResource{
		ID: id, Name: name, ProjectID: c.Cloud.ProjectID, TenantID: c.Cloud.ProjectID, CreatedAt: c.longAgo(), UpdatedAt: c.longAgo(),
	}
}

func get[T any](c *cloud, kind, id string) (object T, err error) {
	raw, found := c.Find(snapshot.Ref{Kind: kind, ID: id})
	if !found {
		return object, fmt.Errorf("the snapshot has no %s with the ID %q; check that the plan is current, and that it is for this project and region", kind, id)
	}
	return object, json.Unmarshal(raw, &object)
}

// matching returns the objects of a source for which the test is true.
func matching[T any](c *cloud, source string, test func(T) bool) (found []T) {
	for _, raw := range c.Items(source) {
		var object T
		if json.Unmarshal(raw, &object) == nil && test(object) {
			found = append(found, object)
		}
	}
	return found
}

func (c *cloud) put(kind, id string, object any) error {
	raw, err := fastjson.Marshal(object, fastjson.Deterministic(true))
	if err != nil {
		return err
	}
	return c.Put(snapshot.Ref{Kind: kind, ID: id}, raw)
}

// edit changes an object through its shape, and keeps every field that the change leaves alone.
func edit[T any](c *cloud, kind, id string, change func(*T)) error {
	fields, err := get[map[string]json.RawMessage](c, kind, id)
	if err != nil {
		return err
	}
	object, err := get[T](c, kind, id)
	if err != nil {
		return err
	}
	before := fieldsOf(object)
	change(&object)
	for name, value := range fieldsOf(object) {
		if string(value) != string(before[name]) {
			fields[name] = value
		}
	}
	return c.put(kind, id, fields)
}

func fieldsOf(object any) (fields map[string]json.RawMessage) {
	raw, _ := fastjson.Marshal(object, fastjson.Deterministic(true))
	_ = json.Unmarshal(raw, &fields)
	return fields
}

// drop deletes an object, and records what a direct read of its ID would then say.
func (c *cloud) drop(kind, id string) error {
	if _, err := get[shapes.Link](c, kind, id); err != nil {
		return err
	}
	c.Remove(snapshot.Ref{Kind: kind, ID: id})
	c.Lookups = slices.DeleteFunc(c.Lookups, func(lookup snapshot.Lookup) bool { return lookup.Kind == kind && lookup.ID == id })
	c.Lookups = append(c.Lookups, snapshot.Lookup{Kind: kind, ID: id, Result: "not-found"})
	return nil
}

func refused(what, because string) error {
	return fmt.Errorf("OpenStack will refuse to delete the %s while %s, and the apply will stop partway", what, because)
}

// orNull is for the provider's empty values, which the APIs give as null.
func orNull[T comparable](value T) *T {
	var empty T
	if value == empty {
		return nil
	}
	return &value
}

func is[T comparable](pointer *T, value T) bool { return pointer != nil && *pointer == value }

// set follows the provider, which sends an attribute only when the plan changes it.
func set[T comparable](field *T, before, after T) {
	if before != after {
		*field = after
	}
}

// enabled is for a switch that is on unless the plan says otherwise.
func enabled(value *bool) bool { return !is(value, false) }

func without[T comparable](list []T, gone ...T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(gone, item) })
}

func with[T comparable](list []T, added ...T) []T { return append(without(list, added...), added...) }

func sameSet[T comparable](a, b []T) bool { return len(without(a, b...))+len(without(b, a...)) == 0 }
