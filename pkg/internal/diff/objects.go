package diff

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	fastjson "github.com/go-json-experiment/json"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Change is what happened to one object.
type Change struct {
	// Change is added, removed or changed.
	Change  string       `json:"change"`
	Subject snapshot.Ref `json:"subject"`
	// Details each continue a sentence that starts with the subject, such as "lost the route 10.244.2.0/24 via 10.0.1.12".
	Details []string `json:"details"`
}

// Sentences each start with the subject.
func (c Change) Sentences() (sentences []string) {
	if c.Change != "changed" {
		return []string{c.Subject.String() + " was " + c.Change}
	}
	for _, detail := range c.Details {
		sentences = append(sentences, c.Subject.String()+" "+detail)
	}
	return sentences
}

// header is what names an object of either side, and what joins it to others.
type header struct {
	ID       string       `json:"id"`
	Name     string       `json:"name"`
	Kind     string       `json:"kind"`
	Metadata snapshot.Ref `json:"metadata"`
	Floating string       `json:"floating_ip_address"`
	Address  string       `json:"address"`
}

func refOf(source string, object json.RawMessage) snapshot.Ref {
	var read header
	// A field of another type stays empty, which is all that such an object allows.
	_ = json.Unmarshal(object, &read)
	kind := cmp.Or(read.Kind, source)
	for _, collection := range shapes.Collections {
		if collection.Source == source {
			kind = collection.Kind
		}
	}
	if strings.HasPrefix(source, "kubernetes.") {
		return snapshot.Ref{Kind: kind, Namespace: read.Metadata.Namespace, Name: read.Metadata.Name}
	}
	return snapshot.Ref{Kind: kind, ID: read.ID, Name: cmp.Or(read.Floating, read.Name, read.Address)}
}

// objectIndex knows the OpenStack objects of both snapshots.
type objectIndex struct {
	// names maps IDs to names.
	names map[string]string
	// groups maps a port's ID to its security groups on either side.
	groups map[string][]string
	// macs maps a port's ID to its MAC address.
	macs map[string]string
}

func newObjectIndex(states ...*snapshot.Snapshot) *objectIndex {
	index := &objectIndex{names: map[string]string{}, groups: map[string][]string{}, macs: map[string]string{}}
	for _, state := range states {
		for key, list := range state.OpenStack {
			for _, object := range list {
				if ref := refOf("openstack."+key, object); ref.Name != "" {
					index.names[ref.ID] = ref.Name
				}
			}
		}
		for _, object := range state.Items("openstack.ports") {
			var port struct {
				ID     string   `json:"id"`
				MAC    string   `json:"mac_address"`
				Groups []string `json:"security_groups"`
			}
			if fastjson.Unmarshal(object, &port) == nil {
				index.groups[port.ID] = append(index.groups[port.ID], port.Groups...)
				index.macs[port.ID] = port.MAC
			}
		}
	}
	return index
}

func (x *objectIndex) compare(source string, before, after []json.RawMessage) (changes []Change) {
	remaining := map[string]json.RawMessage{}
	for _, object := range before {
		remaining[refOf(source, object).Key()] = object
	}
	for _, object := range after {
		ref := refOf(source, object)
		old, existed := remaining[ref.Key()]
		delete(remaining, ref.Key())
		if !existed {
			changes = append(changes, Change{"added", ref, []string{}})
		} else if !bytes.Equal(old, object) {
			if details := x.describe(ref, old, object); len(details) > 0 {
				changes = append(changes, Change{"changed", ref, details})
			}
		}
	}
	for _, object := range remaining {
		changes = append(changes, Change{"removed", refOf(source, object), []string{}})
	}
	return changes
}

var uuid = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// related returns the changed objects that a finding names, and the security groups of the ports that it names.
func (x *objectIndex) related(finding policy.Finding, changes []Change) []snapshot.Ref {
	text, _ := json.Marshal(finding) //nolint:errchkjson // a finding was decoded from JSON
	named := map[string]bool{finding.Subject.Key(): true}
	for _, id := range uuid.FindAllString(string(text), -1) {
		named[id] = true
		for _, group := range x.groups[id] {
			named[group] = true
		}
	}
	words := " " + strings.Join(strings.FieldsFunc(finding.Message, func(r rune) bool { return strings.ContainsRune(" ,;()'", r) }), " ") + " "
	refs := []snapshot.Ref{}
	for _, change := range changes {
		subject := change.Subject
		if named[subject.Key()] || named[subject.ID] || strings.Contains(words, " "+strings.ToLower(subject.Kind)+" "+subject.Name+" ") {
			refs = append(refs, subject)
		}
	}
	return slices.Clip(refs)
}
