package terraform

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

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

func get[T any](c *cloud, kind, id string) (T, error) {
	object, err := snapshot.Get[T](c.Snapshot, snapshot.Ref{Kind: kind, ID: id})
	return object, explainLack(err, kind, id)
}

func explainLack(err error, kind, id string) error {
	if errors.Is(err, snapshot.ErrNoObject) {
		return fmt.Errorf("the snapshot has no %s with the ID %q; check that the plan is current, and that it is for this project and region", kind, id)
	}
	return err
}

// matching returns the objects of a source for which the test is true.
func matching[T any](c *cloud, source string, test func(T) bool) []T {
	all, _ := snapshot.List[T](c.Snapshot, source)
	return slices.DeleteFunc(all, func(object T) bool { return !test(object) })
}

func (c *cloud) put(kind, id string, object any) error {
	return c.Store(snapshot.Ref{Kind: kind, ID: id}, object)
}

func edit[T any](c *cloud, kind, id string, change func(*T)) error {
	return explainLack(snapshot.Edit(c.Snapshot, snapshot.Ref{Kind: kind, ID: id}, change), kind, id)
}

func (c *cloud) drop(kind, id string) error {
	_, err := get[shapes.Link](c, kind, id)
	c.Remove(snapshot.Ref{Kind: kind, ID: id})
	return err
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
