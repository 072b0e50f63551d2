package snapshot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	fastjson "github.com/go-json-experiment/json"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// Ref names one object: the subject of a finding, or the target of an action.
// An OpenStack object is known by its ID, a Kubernetes one by namespace and name.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	ID        string `json:"id,omitempty"`
	Name      string `json:"name"`
}

// String is Kind/name or Kind/namespace/name, with the ID standing in for an empty name.
func (r Ref) String() string {
	if r.Namespace != "" {
		return r.Kind + "/" + r.Namespace + "/" + r.Name
	}
	return r.Kind + "/" + cmp.Or(r.Name, r.ID)
}

// Key is equal for two references to one object, also across a rename in OpenStack.
func (r Ref) Key() string { return r.Kind + "/" + r.identity() }

func (r Ref) identity() string { return cmp.Or(r.ID, r.Namespace+"/"+r.Name) }

// Find returns the object that ref names.
func (s *Snapshot) Find(ref Ref) (json.RawMessage, bool) {
	source, position, ok := s.locate(ref)
	if !ok {
		return nil, false
	}
	return s.Items(source)[position], true
}

// Put replaces the object that ref names, or adds it to the collection of its kind.
func (s *Snapshot) Put(ref Ref, object json.RawMessage) error {
	if source, position, ok := s.locate(ref); ok {
		s.own(source)[position] = object
		return nil
	}
	sources := s.completeSources(ref.Kind)
	if len(sources) == 0 {
		return fmt.Errorf("the snapshot has no complete list for %s", ref)
	}
	items := s.own(sources[0])
	s.indexes[sources[0]].positions[ref.identity()] = len(items)
	side, key := s.side(sources[0])
	side[key] = append(items, object)
	if position, ok := s.lookupOf(ref); ok {
		s.Lookups[position] = Lookup{Kind: ref.Kind, ID: ref.ID, Result: "found"}
	}
	return nil
}

// Remove deletes the object that ref names, if it is there. The last object of the list takes its place.
// For an OpenStack object it records what a direct read would then say, without which rules take the object for unknown.
func (s *Snapshot) Remove(ref Ref) {
	source, position, ok := s.locate(ref)
	if !ok {
		return
	}
	items := s.own(source)
	positions, last := s.indexes[source].positions, len(items)-1
	items[position] = items[last]
	positions[identityOf(source, items[last])] = position
	delete(positions, ref.identity())
	side, key := s.side(source)
	side[key] = items[:last]
	if ref.ID == "" {
		return
	}
	gone := Lookup{Kind: ref.Kind, ID: ref.ID, Result: "not-found"}
	if position, ok := s.lookupOf(ref); ok {
		s.Lookups[position] = gone
		return
	}
	s.lookupPositions[Ref{Kind: ref.Kind, ID: ref.ID}] = len(s.Lookups)
	s.Lookups = append(s.Lookups, gone)
}

func (s *Snapshot) lookupOf(ref Ref) (position int, ok bool) {
	if s.lookupPositions == nil || len(s.lookupPositions) != len(s.Lookups) {
		s.lookupPositions = make(map[Ref]int, len(s.Lookups))
		for position, lookup := range s.Lookups {
			s.lookupPositions[Ref{Kind: lookup.Kind, ID: lookup.ID}] = position
		}
	}
	position, ok = s.lookupPositions[Ref{Kind: ref.Kind, ID: ref.ID}]
	return position, ok
}

// index finds the objects of one list. While shared is set, another snapshot may see the list and the index.
type index struct {
	positions map[string]int
	shared    bool
}

// own returns a list that only this snapshot sees. It copies once, so that a long plan stays linear.
func (s *Snapshot) own(source string) []json.RawMessage {
	s.forgetProbes()
	side, key := s.side(source)
	if current := s.index(source); current.shared {
		side[key] = slices.Clone(side[key])
		s.indexes[source] = &index{positions: maps.Clone(current.positions)}
	}
	return side[key]
}

func (s *Snapshot) locate(ref Ref) (source string, position int, ok bool) {
	for _, source := range s.completeSources(ref.Kind) {
		if position, ok := s.index(source).positions[ref.identity()]; ok {
			return source, position, true
		}
	}
	return "", 0, false
}

func (s *Snapshot) completeSources(kind string) []string {
	var sources []string
	for _, collection := range shapes.Collections {
		if collection.Kind == kind && s.Source(collection.Source).State == Complete {
			sources = append(sources, collection.Source)
		}
	}
	return sources
}

func (s *Snapshot) index(source string) *index {
	if built, ok := s.indexes[source]; ok {
		return built
	}
	items := s.Items(source)
	built := &index{positions: make(map[string]int, len(items)), shared: true}
	for position, item := range items {
		built.positions[identityOf(source, item)] = position
	}
	if s.indexes == nil {
		s.indexes = map[string]*index{}
	}
	s.indexes[source] = built
	return built
}

// identityOf is empty for an object that has none, which no Ref matches.
func identityOf(source string, object json.RawMessage) string {
	if strings.HasPrefix(source, "openstack.") {
		var resource shapes.Link
		if fastjson.Unmarshal(object, &resource) != nil {
			return ""
		}
		return resource.ID
	}
	var resource struct {
		Metadata Ref `json:"metadata"`
	}
	if fastjson.Unmarshal(object, &resource) != nil {
		return ""
	}
	return resource.Metadata.identity()
}
