package verbs

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// A quarantine mark is the tag KEY=TIME, or in Cinder the metadata KEY with the value TIME:
//
//	kubectl-openstack-quarantine-1a2b3c4d=20260102T120000Z
//
// The key ends in a digest of the resource's ID and of the cluster that marked it. So a mark that a backup
// has copied to another volume means nothing there, and one cluster never removes another's mark.
const (
	markPrefix = "kubectl-openstack-quarantine-"
	markTime   = "20060102T150405Z"
)

var markKeyForm = regexp.MustCompile(`^` + markPrefix + `[0-9a-f]{8}$`)

// markables has every kind that a verb deletes.
var markables = []markable{
	{"loadbalancer", loadBalancers.kind, "openstack.loadbalancers", octaviaService, loadBalancersPath, "loadbalancer"},
	{"floating-ip", floatingIPs.kind, floatingIPSource, networkService, "floatingips", "floatingip"},
	{"port", ports.kind, portSource, networkService, "ports", "port"},
	{"security-group", securityGroups.kind, groupSource, networkService, "security-groups", "security_group"},
	{"volume", volumes.kind, "openstack.volumes", volumeService, "volumes", "volume"},
	{"volume-snapshot", volumeSnapshots.kind, "openstack.volume_snapshots", volumeService, "snapshots", "snapshot"},
}

var quarantineVerbs = func() (all []verb) {
	for _, kind := range markables {
		all = append(all, kind.markVerb(), kind.unmarkVerb())
	}
	return all
}()

// markable is a kind that can bear a mark. Its replies wrap it in key.
type markable struct {
	name, kind, source string
	service            Service
	collection, key    string
}

// marked is what is read of such a resource.
type marked struct {
	ID                 string            `json:"id"`
	Name               string            `json:"name"`
	Address            string            `json:"floating_ip_address"`
	Tags               []string          `json:"tags"`
	Metadata           map[string]string `json:"metadata"`
	ProvisioningStatus string            `json:"provisioning_status"`
	UpdatedAt          string            `json:"updated_at"`
}

// since gives the newest time among the marks with this key. A mark whose time cannot be read is no mark.
func (m *marked) since(key string) (since time.Time, found bool) {
	for _, mark := range append(slices.Clone(m.Tags), key+"="+m.Metadata[key]) {
		text, hasKey := strings.CutPrefix(mark, key+"=")
		if when, err := time.Parse(markTime, text); hasKey && err == nil && when.After(since) {
			since, found = when, true
		}
	}
	return since, found
}

// idleSince is the time of the mark, or of a later change, because attaching, detaching and a controller's sync all change a resource.
// A security group's use does not show there, and its deletion may have to edit it first.
func (k markable) idleSince(m marked, mark time.Time) time.Time {
	changed, _ := time.Parse(time.RFC3339, strings.TrimSuffix(m.UpdatedAt, "Z")+"Z")
	if k.kind != securityGroups.kind && changed.After(mark) {
		return changed
	}
	return mark
}

func (m *marked) tagsWithout(key string) []string {
	return slices.DeleteFunc(append([]string{}, m.Tags...), func(tag string) bool { return strings.HasPrefix(tag, key+"=") })
}

// markParams has no time, so that the action is the same in every plan. A mark bears the time of its write.
type markParams struct {
	Key string `json:"key"`
}

func (p markParams) check() error {
	if !markKeyForm.MatchString(p.Key) {
		return errors.New("its key is not that of a quarantine mark")
	}
	return nil
}

func (k markable) definition(word, opposite, summary, description string) *definition[marked, markParams] {
	return &definition[marked, markParams]{
		about: about{
			name: k.name + "." + word, summary: summary + " Only --quarantine uses this verb.",
			sign: Edits, stage: stageQuarantine, reserved: true, reversedBy: k.name + "." + opposite,
		},
		on: resource[marked]{
			kind: k.kind, read: readByID(k.service, k.collection, k.key),
			busy: func(m *marked) string { return ifPending(m.ProvisioningStatus) },
		},
		describe: func(markParams) string { return description },
		validate: markParams.check,
		guard: func(m *marked, _ markParams) string {
			switch {
			case k.service != volumeService && m.Tags == nil:
				return "this cloud has no tags on a " + k.kind
			case m.ProvisioningStatus == "ERROR":
				return "it is in ERROR, where Octavia takes no change"
			}
			return ""
		},
		inverse: sameParams[marked, markParams],
	}
}

func (k markable) markVerb() verb {
	d := k.definition("quarantine", "unquarantine", "Marks a resource for a later deletion.", "mark for a later deletion")
	d.done = func(m *marked, p markParams) bool { _, found := m.since(p.Key); return found }
	d.effect = func(state *snapshot.Snapshot, target object[marked], batch []markParams) error {
		return k.predict(state, target, batch[0].Key, state.TakenAt.UTC().Format(markTime))
	}
	d.write = func(ctx context.Context, clients *Clients, target object[marked], batch []markParams) error {
		key, now := batch[0].Key, clients.OpenStack.Now().UTC().Format(markTime)
		switch k.service {
		case octaviaService:
			return k.send(ctx, clients, http.MethodPut, updateField(k.key, "tags", append(target.value.tagsWithout(key), key+"="+now)), target.ref.ID)
		case volumeService:
			return k.send(ctx, clients, http.MethodPost, updateField("metadata", key, now), target.ref.ID, "metadata")
		}
		return k.send(ctx, clients, http.MethodPut, nil, target.ref.ID, "tags", key+"="+now)
	}
	return d
}

func (k markable) unmarkVerb() verb {
	d := k.definition("unquarantine", "quarantine", "Removes the mark for a later deletion.", "remove the mark for a later deletion")
	d.done = func(m *marked, p markParams) bool { _, found := m.since(p.Key); return !found }
	d.effect = func(state *snapshot.Snapshot, target object[marked], batch []markParams) error {
		return k.predict(state, target, batch[0].Key, "")
	}
	d.write = func(ctx context.Context, clients *Clients, target object[marked], batch []markParams) error {
		key := batch[0].Key
		switch k.service {
		case octaviaService:
			return k.send(ctx, clients, http.MethodPut, updateField(k.key, "tags", target.value.tagsWithout(key)), target.ref.ID)
		case volumeService:
			return k.send(ctx, clients, http.MethodDelete, nil, target.ref.ID, "metadata", key)
		}
		since, _ := target.value.since(key)
		return k.send(ctx, clients, http.MethodDelete, nil, target.ref.ID, "tags", key+"="+since.Format(markTime))
	}
	return d
}

func (k markable) send(ctx context.Context, clients *Clients, method string, body any, segments ...string) error {
	_, err := clients.OpenStack.Do(ctx, Request{Service: k.service, Method: method, Path: pathOf(k.collection, segments...), Body: body})
	return err
}

// predict sets the mark, or without a time removes it.
func (k markable) predict(state *snapshot.Snapshot, target object[marked], key, when string) error {
	tags, metadata := target.value.tagsWithout(key), map[string]string{}
	maps.Copy(metadata, target.value.Metadata)
	if delete(metadata, key); when != "" {
		tags, metadata[key] = append(tags, key+"="+when), when
	}
	if k.service == volumeService {
		return putField(state, target, "metadata", metadata)
	}
	return putField(state, target, "tags", tags)
}

// Marker is the identity of the cluster that adds and removes marks.
type Marker string

// Mark is a quarantine mark on a resource.
type Mark struct {
	Target snapshot.Ref
	// Since is when the quarantine began, or began again.
	Since time.Time
}

// Marks returns the marker's own marks in a snapshot.
func (m Marker) Marks(state *snapshot.Snapshot) ([]Mark, error) {
	var marks []Mark
	for _, kind := range markables {
		resources, err := snapshot.Mentioning[marked](state, kind.source, markPrefix)
		if err != nil {
			return nil, err
		}
		for _, resource := range resources {
			target := snapshot.Ref{Kind: kind.kind, ID: resource.ID, Name: resource.Name + resource.Address}
			if since, found := resource.since(m.key(target)); found {
				marks = append(marks, Mark{Target: target, Since: kind.idleSince(resource, since)})
			}
		}
	}
	return marks, nil
}

func (m Marker) key(target snapshot.Ref) string {
	return markPrefix + digest(string(m) + "\x00" + target.ID)[:8]
}

// Mark returns the action that marks a resource.
func (m Marker) Mark(target snapshot.Ref) Action { return m.action("quarantine", target) }

// Unmark returns the action that removes that mark.
func (m Marker) Unmark(target snapshot.Ref) Action { return m.action("unquarantine", target) }

func (m Marker) action(word string, target snapshot.Ref) Action {
	action := Action{Target: target, Params: json.RawMessage(`{"key":"` + m.key(target) + `"}`), Needs: []string{}}
	for _, kind := range markables {
		if kind.kind == target.Kind {
			action.Verb = kind.name + "." + word
		}
	}
	return action
}
