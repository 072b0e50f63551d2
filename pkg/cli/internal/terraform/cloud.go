package terraform

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// cloud is the copy of a snapshot that a plan changes. It keeps each list decoded until store, so that
// a thousand new rules do not decode their group a thousand times.
type cloud struct {
	*snapshot.Snapshot
	original *snapshot.Snapshot
	tables   map[string]anyTable
}

func newCloud(state *snapshot.Snapshot) *cloud {
	return &cloud{state.Clone(), state, map[string]anyTable{}}
}

// table holds the objects of one kind. Each kind is always read as the same type.
type table[T any] struct {
	objects map[string]*T
	ids     []string
	changed sets.Set[string]
	err     error
}

type anyTable interface {
	store(state *snapshot.Snapshot, kind string) error
}

func sourceOf(kind string) string {
	return shapes.Collections[slices.IndexFunc(shapes.Collections, func(c shapes.Collection) bool { return c.Kind == kind })].Source
}

func tableOf[T any](c *cloud, kind string) *table[T] {
	if known, ok := c.tables[kind]; ok {
		return known.(*table[T])
	}
	t := &table[T]{objects: map[string]*T{}, changed: sets.New[string]()}
	var all []T
	all, t.err = snapshot.Mentioning[T](c.Snapshot, sourceOf(kind), "")
	for i, raw := range c.Items(sourceOf(kind))[:len(all)] {
		t.ids = append(t.ids, shapes.ID(raw))
		t.objects[t.ids[i]] = &all[i]
	}
	c.tables[kind] = t
	return t
}

func (t *table[T]) store(state *snapshot.Snapshot, kind string) error {
	for _, id := range sets.List(t.changed) {
		ref := snapshot.Ref{Kind: kind, ID: id}
		err := snapshot.Edit(state, ref, func(object *T) { *object = *t.objects[id] })
		if errors.Is(err, snapshot.ErrNoObject) {
			err = state.Store(ref, t.objects[id])
		}
		t.err = cmp.Or(t.err, err)
	}
	return t.err
}

func (c *cloud) store() (err error) {
	for _, kind := range slices.Sorted(maps.Keys(c.tables)) {
		err = cmp.Or(err, c.tables[kind].store(c.Snapshot, kind))
	}
	return err
}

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

const lackAdvice = "check that the plan is current, and that it is for this project and region"

// IsLack reports whether a doubt only says that the snapshot lacks an object, which another project's may have.
func IsLack(doubt string) bool { return strings.HasSuffix(doubt, lackAdvice) }

func lacks(kind, id string) error {
	return fmt.Errorf("the snapshot has no %s with the ID %q; %s", kind, id, lackAdvice)
}

func get[T any](c *cloud, kind, id string) (object T, err error) {
	found := tableOf[T](c, kind).objects[id]
	if found == nil {
		return object, lacks(kind, id)
	}
	return *found, nil
}

// matching returns the objects of a kind for which the test is true.
func matching[T any](c *cloud, kind string, test func(T) bool) (found []T) {
	t := tableOf[T](c, kind)
	for _, id := range t.ids {
		if object := t.objects[id]; object != nil && test(*object) {
			found = append(found, *object)
		}
	}
	return found
}

func put[T any](c *cloud, kind, id string, object T) error {
	if c.Source(sourceOf(kind)).State != snapshot.Complete {
		return fmt.Errorf("the snapshot has no complete list of the kind %s", kind)
	}
	t := tableOf[T](c, kind)
	if t.objects[id] == nil {
		t.ids = append(t.ids, id)
	}
	t.objects[id] = &object
	t.changed.Insert(id)
	return nil
}

func edit[T any](c *cloud, kind, id string, change func(*T)) error {
	t := tableOf[T](c, kind)
	if t.objects[id] == nil {
		return lacks(kind, id)
	}
	change(t.objects[id])
	t.changed.Insert(id)
	return nil
}

func drop[T any](c *cloud, kind, id string) error {
	t := tableOf[T](c, kind)
	if t.objects[id] == nil {
		return lacks(kind, id)
	}
	delete(t.objects, id)
	t.changed.Delete(id)
	c.Remove(snapshot.Ref{Kind: kind, ID: id})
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
	return slices.DeleteFunc(slices.Clone(list), sets.New(gone...).Has)
}

func with[T comparable](list []T, added ...T) []T { return append(without(list, added...), added...) }

func sameSet[T comparable](a, b []T) bool { return len(without(a, b...))+len(without(b, a...)) == 0 }
