// Package anonymize makes a copy of a snapshot that gives the same findings and identifies nobody.
//
// Only the fields that the built-in policies name are kept. In those, every word that the policies do not hold gets a pseudonym.
package anonymize

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

type anonymizer struct {
	*vocabulary
	pseudonyms
	// names holds what users have called things. Such a word gets a pseudonym even if a policy happens to hold it too.
	names sets.Set[string]
	texts map[string]string
}

// Snapshot returns the anonymous copy, and the pseudonym of each original word, ID and address.
func Snapshot(state *snapshot.Snapshot) (*snapshot.Snapshot, map[string]string, error) {
	words, err := readVocabulary()
	if err != nil {
		return nil, nil, err
	}
	a := &anonymizer{
		vocabulary: words, names: sets.New[string](), texts: map[string]string{},
		pseudonyms: pseudonyms{key: []byte(rand.Text()), given: map[string]string{}, taken: sets.New[string](), subnets: sets.New[netip.Prefix]()},
	}
	a.learn(state)

	out := snapshot.New(state.TakenAt)
	out.Cluster = a.cluster(state.Cluster)
	out.Cloud = snapshot.Cloud{ProjectID: a.text(state.Cloud.ProjectID), ProjectName: a.text(state.Cloud.ProjectName), Region: a.text(state.Cloud.Region)}
	out.Sources, out.Kubernetes, out.OpenStack = states(state.Sources), a.lists("kubernetes.", state.Kubernetes), a.lists("openstack.", state.OpenStack)
	for _, lookup := range state.Lookups {
		if lookup.ID, lookup.Detail = a.text(lookup.ID), a.text(lookup.Detail); lookup.Result != "other-project" {
			lookup.Detail = ""
		}
		out.Lookups = append(out.Lookups, lookup)
	}
	for _, peer := range state.Peers {
		out.Peers = append(out.Peers, snapshot.Peer{Cluster: a.cluster(peer.Cluster), Sources: states(peer.Sources), Kubernetes: a.lists("kubernetes.", peer.Kubernetes)})
	}
	return out, a.given, nil
}

// Products name these objects, and the rules recognise a product by such a name.
var namedByProducts = []string{"DaemonSet", "Deployment", "ConfigMap", "CloudController", "Quota", "Extension"}

// nameField finds the names of an object and of what the object refers to, at any depth.
var nameField = regexp.MustCompile(`"name(?:space)?":\s*"(\w+)"`)

func (a *anonymizer) learn(state *snapshot.Snapshot) {
	add := func(names ...string) {
		for _, name := range names {
			a.names.Insert(strings.ToLower(name))
		}
	}
	add(state.Cluster.Context, state.Cloud.ProjectName, state.Cloud.Region)
	for _, collection := range shapes.Collections {
		for _, raw := range state.Items(collection.Source) {
			var object struct {
				CIDR  string            `json:"cidr"`
				Flags map[string]string `json:"flags"`
			}
			_ = json.Unmarshal(raw, &object)
			if add(object.Flags["cluster-name"]); !slices.Contains(namedByProducts, collection.Kind) {
				for _, name := range nameField.FindAllSubmatch(raw, -1) {
					add(string(name[1]))
				}
			}
			if subnet, err := netip.ParsePrefix(object.CIDR); err == nil {
				a.subnets.Insert(subnet.Masked())
			}
		}
	}
}

func (a *anonymizer) cluster(cluster snapshot.Cluster) snapshot.Cluster {
	kept := snapshot.Cluster{UID: a.text(cluster.UID), Context: a.text(cluster.Context), CreatedAt: cluster.CreatedAt, CAPICluster: a.text(cluster.CAPICluster)}
	if cluster.Unreachable != "" {
		kept.Unreachable = "the reason was removed"
	}
	return kept
}

func isBuiltIn(source string) bool {
	return slices.ContainsFunc(shapes.Collections, func(collection shapes.Collection) bool { return collection.Source == source })
}

// states leaves out the details, which quote addresses and errors, and the sources that an organisation has added.
func states(sources map[string]snapshot.Source) map[string]snapshot.Source {
	kept := map[string]snapshot.Source{}
	for name, source := range sources {
		if isBuiltIn(name) {
			kept[name] = snapshot.Source{State: source.State}
		}
	}
	return kept
}

func (a *anonymizer) lists(side string, lists map[string][]json.RawMessage) map[string][]json.RawMessage {
	kept := map[string][]json.RawMessage{}
	for key, list := range lists {
		if !isBuiltIn(side + key) {
			continue
		}
		kept[key] = make([]json.RawMessage, len(list))
		for i, object := range list {
			kept[key][i] = a.value(side, object)
		}
		// The old order would show how the real names sort.
		slices.SortFunc(kept[key], func(a, b json.RawMessage) int { return bytes.Compare(a, b) })
	}
	return kept
}

var (
	freeText = regexp.MustCompile(`(?i)(message|details?|note|request|certificate)$`)
	// The values of these fields come from a fixed list in an API.
	enumeration = regexp.MustCompile(`(?i)(status|state|type|kind|protocol|policy|policies|mode|phase|reason|effect|operator|direction|algorithm|provider|families|apiVersion|action)$`)
	constant    = regexp.MustCompile(`^[\w./-]{1,64}$`)
	// The keys of these objects are data. All keys of the first group are kept as pseudonyms, and of the second only those that a rule knows.
	keyedByNames    = []string{"labels", "matchLabels", "selector", "nodeSelector", "addresses", "loadbalancerclass"}
	keyedBySettings = []string{"annotations", "openstack.metadata", "flags", "settings", "data", "volumeAttributes", "parameters", "extra_specs"}
)

// value returns what is kept of a field. The field's name is the side, such as "openstack.", for a whole object.
func (a *anonymizer) value(field string, raw json.RawMessage) json.RawMessage {
	var (
		text   string
		list   []json.RawMessage
		object map[string]json.RawMessage
		kept   any
	)
	switch {
	case string(raw) == "null":
		return raw
	case json.Unmarshal(raw, &text) == nil:
		kept = a.field(field, text)
	case json.Unmarshal(raw, &list) == nil:
		for i, item := range list {
			list[i] = a.value(field, item)
		}
		kept = list
	case json.Unmarshal(raw, &object) == nil:
		kept = a.object(field, object)
	default:
		return raw
	}
	encoded, _ := json.Marshal(kept) //nolint:errchkjson // it was just decoded
	return encoded
}

func (a *anonymizer) object(field string, object map[string]json.RawMessage) map[string]json.RawMessage {
	kept := map[string]json.RawMessage{}
	for key, value := range object {
		isKnown := a.literals.Has(key)
		switch {
		case field == "openstack." && key == "metadata":
			kept[key] = a.value("openstack.metadata", value)
		case slices.Contains(keyedByNames, field):
			kept[a.text(key)] = a.value("", value)
		case slices.Contains(keyedBySettings, field) && !isKnown:
			if a.phraseAt(key) > 0 {
				kept[a.text(key)] = a.value("", value)
			}
		case slices.Contains(keyedBySettings, field):
			kept[key] = a.value("", value)
		case isKnown:
			kept[key] = a.value(key, value)
		}
	}
	return kept
}

func (a *anonymizer) field(name, text string) string {
	switch {
	case name == "description":
		return a.description(text)
	case freeText.MatchString(name):
		return ""
	case name == "device_owner" && !strings.HasPrefix(text, "compute:"):
		// Services write this field. Only Nova puts a name in it, that of an availability zone.
		return text
	case name != "volume_type" && enumeration.MatchString(name) && constant.MatchString(text):
		return text
	}
	return a.text(text)
}
