package collect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/redact"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// view decodes the few fields that T names. One of an unexpected type reads as unset: judging objects is the rules' job.
func view[T any](object json.RawMessage) T {
	var fields T
	if shapes.Decode(object, &fields) != nil {
		// Unlike the quick decoder, this one carries on past a mismatch.
		_ = json.Unmarshal(object, &fields)
	}
	return fields
}

func views[T any](list objects) []T {
	all := make([]T, len(list))
	for i, object := range list {
		all[i] = view[T](object)
	}
	return all
}

type kubeMetadata struct {
	Namespace         string            `json:"namespace,omitempty"`
	Name              string            `json:"name"`
	UID               string            `json:"uid,omitempty"`
	CreationTimestamp string            `json:"creationTimestamp,omitempty"`
	Labels            map[string]string `json:"labels,omitempty"`
	Annotations       map[string]string `json:"annotations,omitempty"`
}

type kubeObject struct {
	Metadata kubeMetadata `json:"metadata"`
}

// cloudObject is what tells whose an OpenStack object is. Each service has its own word for the project.
type cloudObject struct {
	ID            string `json:"id"`
	ProjectID     string `json:"project_id"`
	TenantID      string `json:"tenant_id"`
	VolumeProject string `json:"os-vol-tenant-attr:tenant_id"`
}

func (o cloudObject) project() string { return cmp.Or(o.ProjectID, o.TenantID, o.VolumeProject) }

// foreign is false for an object that does not say whose it is, as a volume does not to its own project.
func (o cloudObject) foreign(projectID string) bool {
	return o.project() != "" && o.project() != projectID
}

func mapObjects(list objects, change func(json.RawMessage) (json.RawMessage, error)) (objects, error) {
	changed := make(objects, len(list))
	for i, object := range list {
		var err error
		if changed[i], err = change(object); err != nil {
			return nil, err
		}
	}
	return changed, nil
}

func marshalAll[T any](values []T) (objects, error) {
	list := make(objects, len(values))
	for i, value := range values {
		var err error
		if list[i], err = json.Marshal(value); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// withField adds a member to an object that has others, unless it is there already.
func withField(object json.RawMessage, key string, value any) (json.RawMessage, error) {
	if _, ok := view[map[string]json.RawMessage](object)[key]; ok {
		return object, nil
	}
	member, err := json.Marshal(map[string]any{key: value})
	if err != nil {
		return nil, err
	}
	return slices.Concat(bytes.TrimSuffix(bytes.TrimSpace(object), []byte("}")), []byte(","), member[1:]), nil
}

// tidy is the one way into a snapshot: it redacts a list, and sorts it.
func tidy(source string, list objects) (objects, error) {
	rule := redact.Kubernetes
	if strings.HasPrefix(source, "openstack.") {
		rule = redact.OpenStack
	}
	redacted, err := mapObjects(list, func(object json.RawMessage) (json.RawMessage, error) { return redact.Apply(object, rule) })
	if err != nil {
		return nil, err
	}
	return sorted(source, redacted), nil
}

// sorted orders by ID, or by namespace and name. For ports that is also Neutron's order,
// from which the cloud controller takes the order of a Node's addresses.
func sorted(source string, list objects) objects {
	type keyed struct {
		key    string
		object json.RawMessage
	}
	type named struct {
		Metadata struct {
			Namespace string `json:"namespace"`
			Name      string `json:"name"`
		} `json:"metadata"`
	}
	inCloud := strings.HasPrefix(source, "openstack.")
	entries := make([]keyed, len(list))
	for i, object := range list {
		if entries[i].object = object; inCloud {
			entries[i].key = view[cloudObject](object).ID
		} else {
			metadata := view[named](object).Metadata
			entries[i].key = metadata.Namespace + " " + metadata.Name
		}
	}
	slices.SortStableFunc(entries, func(a, b keyed) int { return strings.Compare(a.key, b.key) })
	ordered := make(objects, len(entries))
	for i, entry := range entries {
		ordered[i] = entry.object
	}
	return ordered
}

// inParallel calls work with every index below count, and waits.
func inParallel(count int, work func(i int)) {
	var group errgroup.Group
	group.SetLimit(fanOut)
	for i := range count {
		group.Go(func() error {
			work(i)
			return nil
		})
	}
	_ = group.Wait()
}

// inBackground starts work, and returns the function that waits for its outcome.
func inBackground[T any](work func() (T, error)) func() (T, error) {
	outcome := sync.OnceValues(work)
	go func() { _, _ = outcome() }()
	return outcome
}

// gather joins the lists of all inputs, or fails as a whole.
func gather[T any](ctx context.Context, inputs []T, read func(context.Context, T) (objects, error)) (objects, error) {
	lists := make([]objects, len(inputs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fanOut)
	for i, input := range inputs {
		group.Go(func() (err error) {
			lists[i], err = read(ctx, input)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(lists...), nil
}

func idsOf(list objects) []string {
	ids := make([]string, len(list))
	for i, object := range list {
		ids[i] = shapes.ID(object)
	}
	return ids
}

func setOf(values []string) map[string]bool {
	set := make(map[string]bool, len(values))
	for _, value := range values {
		set[value] = true
	}
	return set
}

// union returns list and those of more that it lacks.
func union(list, more objects) objects {
	if len(more) == 0 {
		return list
	}
	have, all := setOf(idsOf(list)), slices.Clone(list)
	for _, object := range more {
		if id := shapes.ID(object); !have[id] {
			have[id], all = true, append(all, object)
		}
	}
	return all
}
