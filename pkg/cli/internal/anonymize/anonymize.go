// Package anonymize makes a copy of a snapshot that gives the same findings and identifies nobody.
//
// Nothing is kept unless it is known to be public: a field that the built-in policies name, and in it a word that the policies
// hold or that an API defines. Every other word gets a pseudonym.
package anonymize

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/netip"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

type anonymizer struct {
	*vocabulary
	*pseudonyms
	// names holds what users have called things. Such a word gets a pseudonym even if a policy happens to hold it too.
	names      sets.Set[string]
	texts      map[treatedText]string
	treatments map[string]treatment
	decoder    jsontext.Decoder
	scratch    []byte
	err        error
}

// Snapshot returns the anonymous copy, and the pseudonym of each original word, ID and address.
func Snapshot(state *snapshot.Snapshot) (*snapshot.Snapshot, map[string]string, error) {
	words, err := readVocabulary()
	if err != nil {
		return nil, nil, err
	}
	a := &anonymizer{
		vocabulary: words, pseudonyms: newPseudonyms(rand.Text()),
		names: sets.New[string](), texts: map[treatedText]string{}, treatments: map[string]treatment{},
	}
	a.learn(state)

	out := snapshot.New(state.TakenAt)
	out.Cluster = a.cluster(state.Cluster)
	out.Cloud = snapshot.Cloud{ProjectID: a.name(state.Cloud.ProjectID), ProjectName: a.name(state.Cloud.ProjectName), Region: a.name(state.Cloud.Region)}
	out.Sources, out.Kubernetes, out.OpenStack = states(state.Sources), a.lists("kubernetes.", state.Kubernetes), a.lists("openstack.", state.OpenStack)
	for _, lookup := range state.Lookups {
		kept := snapshot.Lookup{Kind: a.keep(lookup.Kind, asConstant), ID: a.name(lookup.ID), Result: a.keep(lookup.Result, asConstant)}
		if lookup.Result == "other-project" {
			kept.Detail = a.name(lookup.Detail)
		}
		out.Lookups = append(out.Lookups, kept)
	}
	for _, peer := range state.Peers {
		out.Peers = append(out.Peers, snapshot.Peer{Cluster: a.cluster(peer.Cluster), Sources: states(peer.Sources), Kubernetes: a.lists("kubernetes.", peer.Kubernetes)})
	}
	a.probes(state, out)
	out.ClockOffsets = map[string]int{}
	for api, seconds := range state.ClockOffsets {
		out.ClockOffsets[a.keep(api, asConstant)] = seconds
	}
	return out, a.given, a.err
}

// Products name these objects, and the rules recognise a product by such a name.
var namedByProducts = []string{"DaemonSet", "Deployment", "StatefulSet", "ManagementDeployment", "ConfigMap", "CloudController", "Quota", "NetworkExtension"}

func (a *anonymizer) learn(state *snapshot.Snapshot) {
	a.learnNames(state.Cluster.Context, state.Cloud.ProjectName, state.Cloud.Region)
	for _, collection := range shapes.Collections {
		if !slices.Contains(namedByProducts, collection.Kind) {
			a.learnObjects(state.Items(collection.Source))
		}
	}
	for _, peer := range state.Peers {
		a.learnNames(peer.Cluster.Context)
		for _, objects := range peer.Kubernetes {
			a.learnObjects(objects)
		}
	}
	// An object of another form teaches nothing, and then keeps less.
	controllers, _ := snapshot.List[struct {
		Flags map[string]string `json:"flags"`
	}](state, "kubernetes.cloud_controllers")
	for _, controller := range controllers {
		a.learnNames(controller.Flags["cluster-name"])
	}
	subnets, _ := snapshot.List[shapes.Subnet](state, "openstack.subnets")
	for _, subnet := range subnets {
		if prefix, err := netip.ParsePrefix(subnet.CIDR); err == nil {
			a.subnets.Insert(prefix.Masked())
		}
	}
}

func (a *anonymizer) learnNames(names ...string) {
	for _, name := range names {
		a.names.Insert(strings.ToLower(name))
	}
}

// learnObjects finds the names of objects and of what they refer to, at any depth.
func (a *anonymizer) learnObjects(objects []json.RawMessage) {
	for _, rest := range objects {
		for found := true; found; {
			_, rest, found = bytes.Cut(rest, []byte(`"name`))
			value, isName := bytes.CutPrefix(bytes.TrimPrefix(rest, []byte("space")), []byte(`":`))
			if value, isText := bytes.CutPrefix(bytes.TrimLeft(value, " "), []byte(`"`)); isName && isText {
				name, _, _ := bytes.Cut(value, []byte(`"`))
				a.learnNames(string(name))
			}
		}
	}
}

func (a *anonymizer) cluster(cluster snapshot.Cluster) snapshot.Cluster {
	kept := snapshot.Cluster{UID: a.name(cluster.UID), Context: a.name(cluster.Context), CreatedAt: a.name(cluster.CreatedAt), CAPICluster: a.name(cluster.CAPICluster)}
	if cluster.Unreachable != "" {
		kept.Unreachable, kept.APIAddress, kept.APIPort = "the reason was removed", a.name(cluster.APIAddress), cluster.APIPort
	}
	return kept
}

// probes leaves out the details, which quote errors, and the old order, which would show how the real names sort.
func (a *anonymizer) probes(state, out *snapshot.Snapshot) {
	var kept []snapshot.Probe
	for _, probe := range state.Probes {
		probe.From, probe.To, probe.Service = a.name(probe.From), a.name(probe.To), a.name(probe.Service)
		probe.Source, probe.Address, probe.Detail = a.name(probe.Source), a.name(probe.Address), ""
		probe.Kind, probe.Policy = snapshot.ProbeKind(a.keep(string(probe.Kind), asConstant)), a.keep(probe.Policy, asConstant)
		probe.Endpoints = a.keep(probe.Endpoints, asConstant)
		kept = append(kept, probe)
	}
	slices.SortStableFunc(kept, func(a, b snapshot.Probe) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.To, b.To), cmp.Compare(a.Service, b.Service))
	})
	if source, found := state.Sources[snapshot.ProbesSource]; state.Probes != nil {
		out.SetProbes(kept)
	} else if found {
		out.SetMissing(snapshot.ProbesSource, source.State, "")
	}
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
	kept, how := map[string][]json.RawMessage{}, asValue
	if side == "openstack." {
		how = asOpenStackObject
	}
	for key, list := range lists {
		if !isBuiltIn(side + key) {
			continue
		}
		kept[key] = make([]json.RawMessage, len(list))
		for i, object := range list {
			var err error
			kept[key][i], err = a.object(object, how)
			a.err = cmp.Or(a.err, err)
		}
		// The old order would show how the real names sort.
		slices.SortFunc(kept[key], func(a, b json.RawMessage) int { return bytes.Compare(a, b) })
	}
	return kept
}
