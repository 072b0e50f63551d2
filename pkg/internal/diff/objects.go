package diff

import (
	"cmp"
	"encoding/json"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"

	fastjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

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
	_ = fastjson.Unmarshal(object, &read, jsonv1.ReportErrorsWithLegacySemantics(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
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
	// differing holds the objects of each source that only the old side has, and those that only the new side has.
	differing map[string][2][]json.RawMessage
	// mentions maps each way in which a finding can name a changed object to the positions of such changes.
	mentions map[string][]int
}

func newObjectIndex(before, after *snapshot.Snapshot) *objectIndex {
	index := &objectIndex{names: map[string]string{}, groups: map[string][]string{}, macs: map[string]string{}, differing: map[string][2][]json.RawMessage{}}
	for source := range after.Sources {
		was, is := differing(before.Items(source), after.Items(source))
		index.differing[source] = [2][]json.RawMessage{was, is}
		// Nothing refers to a member by its ID, and members are most of a large project.
		if !strings.HasPrefix(source, "openstack.") || source == "openstack.members" {
			continue
		}
		for _, object := range slices.Concat(was, after.Items(source)) {
			var port struct {
				ID     string   `json:"id"`
				Name   string   `json:"name"`
				MAC    string   `json:"mac_address"`
				Groups []string `json:"security_groups"`
			}
			if source == "openstack.ports" && shapes.Decode(object, &port) == nil {
				index.names[port.ID], index.macs[port.ID] = port.Name, port.MAC
				index.groups[port.ID] = append(index.groups[port.ID], port.Groups...)
			} else if ref := refOf(source, object); ref.Name != "" {
				index.names[ref.ID] = ref.Name
			}
		}
	}
	return index
}

// differing leaves out the objects that both lists have, byte for byte or but for white space, without decoding any.
func differing(before, after []json.RawMessage) (was, is []json.RawMessage) {
	was, is = withoutEqual(before, after, func(object json.RawMessage) []byte { return object })
	var compact jsontext.Value
	return withoutEqual(was, is, func(object json.RawMessage) []byte {
		compact = append(compact[:0], object...)
		_ = compact.Compact()
		return compact
	})
}

func withoutEqual(before, after []json.RawMessage, spelling func(json.RawMessage) []byte) (was, is []json.RawMessage) {
	type digest [2]uint64
	seeds := [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
	digestOf := func(object json.RawMessage) digest {
		text := spelling(object)
		return digest{maphash.Bytes(seeds[0], text), maphash.Bytes(seeds[1], text)}
	}
	positions, matched := make(map[digest]int, len(before)), make([]bool, len(before))
	for i, object := range before {
		positions[digestOf(object)] = i
	}
	for _, object := range after {
		if i, found := positions[digestOf(object)]; found {
			matched[i] = true
		} else {
			is = append(is, object)
		}
	}
	for i, object := range before {
		if !matched[i] {
			was = append(was, object)
		}
	}
	return was, is
}

func (x *objectIndex) compare(source string) (changes []Change) {
	remaining := map[string]json.RawMessage{}
	for _, object := range x.differing[source][0] {
		remaining[refOf(source, object).Key()] = object
	}
	for _, object := range x.differing[source][1] {
		ref := refOf(source, object)
		old, existed := remaining[ref.Key()]
		delete(remaining, ref.Key())
		if !existed {
			changes = append(changes, Change{"added", ref, []string{}})
		} else if details := x.describe(ref, old, object); len(details) > 0 {
			changes = append(changes, Change{"changed", ref, details})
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
	if x.mentions == nil {
		x.mentions = map[string][]int{}
		for i, change := range changes {
			subject := change.Subject
			for _, mention := range []string{subject.Key(), subject.ID, strings.ToLower(subject.Kind) + " " + subject.Name} {
				x.mentions[mention] = append(x.mentions[mention], i)
			}
		}
	}
	text, _ := json.Marshal(finding) //nolint:errchkjson // a finding was decoded from JSON
	positions := slices.Clone(x.mentions[finding.Subject.Key()])
	for _, id := range uuid.FindAllString(string(text), -1) {
		positions = append(positions, x.mentions[id]...)
		for _, group := range x.groups[id] {
			positions = append(positions, x.mentions[group]...)
		}
	}
	words := strings.FieldsFunc(finding.Message, func(r rune) bool { return strings.ContainsRune(" ,;()'", r) })
	for i := 1; i < len(words); i++ {
		positions = append(positions, x.mentions[words[i-1]+" "+words[i]]...)
	}
	slices.Sort(positions)
	refs := []snapshot.Ref{}
	for _, position := range slices.Compact(positions) {
		refs = append(refs, changes[position].Subject)
	}
	return refs
}
