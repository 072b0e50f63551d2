// Package snapshot is the one JSON document that holds both sides: Kubernetes and OpenStack.
package snapshot

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
)

// APIVersion is the version of every document that the plugin writes.
const APIVersion = "kubectl-openstack/v1"

const kind = "Snapshot"

// Snapshot holds objects in the shape of their own APIs. It is not safe for concurrent use.
// Objects are never changed in place, so copies share them.
type Snapshot struct {
	APIVersion string                       `json:"apiVersion"`
	Kind       string                       `json:"kind"`
	TakenAt    time.Time                    `json:"takenAt"`
	Cluster    Cluster                      `json:"cluster"`
	Cloud      Cloud                        `json:"cloud"`
	Sources    map[string]Source            `json:"sources"`
	Kubernetes map[string][]json.RawMessage `json:"kubernetes"`
	OpenStack  map[string][]json.RawMessage `json:"openstack"`
	Lookups    []Lookup                     `json:"lookups"`
	Peers      []Peer                       `json:"peers"`
	// Probes is the list of the source "probes".
	Probes []Probe `json:"probes,omitzero"`
	// ClockOffsets gives, for each API, the seconds that its clock was ahead of the machine that took the snapshot.
	// It is empty if all clocks agreed. TakenAt is on the API clock that was furthest behind.
	ClockOffsets map[string]int `json:"clockOffsets,omitempty"`

	indexes         map[string]*index
	lookupPositions map[Ref]int
}

// Cluster identifies a Kubernetes cluster.
type Cluster struct {
	// UID is that of the kube-system namespace, and empty where it cannot be read.
	UID     string `json:"uid"`
	Context string `json:"context"`
	// CreatedAt is when the kube-system namespace was made, in RFC 3339.
	CreatedAt string `json:"created_at,omitempty"`
	// CAPICluster is the cluster's Cluster object as NAMESPACE/NAME, where that is known without the Nodes.
	CAPICluster string `json:"capi_cluster,omitempty"`
	// Unreachable says why the cluster did not answer. The snapshot then has only OpenStack and Cluster API's objects.
	Unreachable string `json:"unreachable,omitempty"`
	// APIAddress and APIPort say where in the project the kubeconfig leads. They are set only if the cluster did not answer.
	APIAddress string `json:"api_address,omitempty"`
	APIPort    int    `json:"api_port,omitempty"`
}

// Cloud identifies an OpenStack project in one region.
type Cloud struct {
	ProjectID   string `json:"project_id"`
	ProjectName string `json:"project_name,omitempty"`
	Region      string `json:"region"`
}

// State says how far a source can be trusted.
type State string

// Only a Complete source has a list. An Absent one does not exist in this cloud or cluster.
const (
	Complete     State = "complete"
	Absent       State = "absent"
	Forbidden    State = "forbidden"
	Failed       State = "failed"
	NotCollected State = "not-collected"
)

// Known reports whether the state tells what exists: everything, or nothing.
func (s State) Known() bool { return s == Complete || s == Absent }

// Source is the outcome of reading one list.
type Source struct {
	State  State  `json:"state"`
	Detail string `json:"detail,omitempty"`
}

// Lookup is a direct read of an ID that something refers to and no list returned.
type Lookup struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
	// Result is found, not-found, other-project, forbidden or failed.
	Result string `json:"result"`
	Detail string `json:"detail,omitempty"`
}

// Peer is another cluster in the same project.
type Peer struct {
	Cluster    Cluster                      `json:"cluster"`
	Sources    map[string]Source            `json:"sources"`
	Kubernetes map[string][]json.RawMessage `json:"kubernetes"`
}

// New returns a snapshot with no sources.
func New(takenAt time.Time) *Snapshot {
	return &Snapshot{
		APIVersion: APIVersion,
		Kind:       kind,
		TakenAt:    takenAt.UTC(),
		Sources:    map[string]Source{},
		Kubernetes: map[string][]json.RawMessage{},
		OpenStack:  map[string][]json.RawMessage{},
		Lookups:    []Lookup{},
		Peers:      []Peer{},
	}
}

// Clone returns a copy that can be changed without affecting s.
func (s *Snapshot) Clone() *Snapshot {
	clone := *s
	clone.Sources = maps.Clone(s.Sources)
	clone.Kubernetes = maps.Clone(s.Kubernetes)
	clone.OpenStack = maps.Clone(s.OpenStack)
	clone.Lookups, clone.lookupPositions = slices.Clone(s.Lookups), nil
	clone.indexes = maps.Clone(s.indexes)
	for _, shared := range s.indexes {
		shared.shared = true
	}
	return &clone
}

// Source returns the outcome of a source such as "openstack.ports".
func (s *Snapshot) Source(name string) Source {
	if source, ok := s.Sources[name]; ok {
		return source
	}
	return Source{State: NotCollected}
}

// Items returns the objects of a source; it has none unless it is complete.
func (s *Snapshot) Items(source string) []json.RawMessage {
	side, key := s.side(source)
	return side[key]
}

// Set records a source as complete.
func (s *Snapshot) Set(source string, items []json.RawMessage) {
	if items == nil {
		items = []json.RawMessage{}
	}
	s.forgetProbes()
	side, key := s.side(source)
	side[key] = items
	s.Sources[source] = Source{State: Complete}
	delete(s.indexes, source)
}

// SetMissing records why a source has no list.
func (s *Snapshot) SetMissing(source string, state State, detail string) {
	s.forgetProbes()
	if side, key := s.side(source); source != ProbesSource {
		delete(side, key)
	}
	s.Sources[source] = Source{State: state, Detail: detail}
	delete(s.indexes, source)
}

func (s *Snapshot) side(source string) (side map[string][]json.RawMessage, key string) {
	if key, ok := strings.CutPrefix(source, "kubernetes."); ok {
		return s.Kubernetes, key
	}
	return s.OpenStack, strings.TrimPrefix(source, "openstack.")
}
