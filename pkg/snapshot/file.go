package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	fastjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
)

const retake = "take a new one with: kubectl openstack snapshot --out FILE"

// Parse reads a snapshot from JSON or YAML text. It refuses one that is not whole.
func Parse(text []byte) (*Snapshot, error) {
	document, err := textfile.ToJSON(text)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, retake)
	}
	var parsed stored
	err = fastjson.Unmarshal(document, &parsed, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		// Another kind or version explains a mismatch better than the mismatch does.
		var header struct{ APIVersion, Kind string }
		if json.Unmarshal(document, &header) == nil {
			if err := checkHeader(header.APIVersion, header.Kind); err != nil {
				return nil, err
			}
		}
		return nil, fmt.Errorf("%s; %s", textfile.Damage(err, kind), retake)
	}
	if err := checkHeader(parsed.APIVersion, parsed.Kind); err != nil {
		return nil, err
	}
	s := parsed.snapshot()
	if err := s.validate(); err != nil {
		return nil, fmt.Errorf("%w; %s", err, retake)
	}
	return s, nil
}

// stored decodes objects as jsontext values, which is several times quicker than as json.RawMessage.
type stored struct {
	Snapshot
	Kubernetes map[string][]jsontext.Value `json:"kubernetes"`
	OpenStack  map[string][]jsontext.Value `json:"openstack"`
}

func (d *stored) snapshot() *Snapshot {
	s := &d.Snapshot
	s.Kubernetes, s.OpenStack = rawLists(d.Kubernetes), rawLists(d.OpenStack)
	return s
}

func rawLists(side map[string][]jsontext.Value) map[string][]json.RawMessage {
	lists := make(map[string][]json.RawMessage, len(side))
	for key, values := range side {
		if values == nil {
			continue
		}
		lists[key] = make([]json.RawMessage, len(values))
		for i, value := range values {
			lists[key][i] = json.RawMessage(value)
		}
	}
	return lists
}

func checkHeader(apiVersion, foundKind string) error {
	if err := (textfile.Header{APIVersion: apiVersion, Kind: foundKind}).Check(APIVersion, kind); err != nil {
		if foundKind == kind {
			return fmt.Errorf("%w, or %s", err, retake)
		}
		return fmt.Errorf("%w; %s", err, retake)
	}
	return nil
}

// validate makes sure that `sources` and the lists agree, since rules trust the one to describe the other.
// YAML that is cut short still parses, but its keys are sorted: it then lacks takenAt, the last one.
func (s *Snapshot) validate() error {
	if s.TakenAt.IsZero() || len(s.Sources) == 0 {
		return errors.New("it lacks takenAt or sources, so it is cut short or was edited")
	}
	if err := s.validateSources(); err != nil {
		return err
	}
	for _, peer := range s.Peers {
		asSnapshot := Snapshot{Sources: peer.Sources, Kubernetes: peer.Kubernetes}
		if err := asSnapshot.validateSources(); err != nil {
			return fmt.Errorf("in peer %q, %w", peer.Cluster.Context, err)
		}
	}
	return nil
}

func (s *Snapshot) validateSources() error {
	names := slices.Collect(maps.Keys(s.Sources))
	for key := range s.Kubernetes {
		names = append(names, "kubernetes."+key)
	}
	for key := range s.OpenStack {
		names = append(names, "openstack."+key)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		state, items := s.Source(name).State, s.Items(name)
		switch {
		case !slices.Contains([]State{Complete, Absent, Forbidden, Failed, NotCollected}, state):
			return fmt.Errorf("source %s has the unknown state %q", name, state)
		case state == Complete && items == nil:
			return fmt.Errorf("source %s is marked complete but its list is missing", name)
		case state != Complete && items != nil:
			return fmt.Errorf("source %s has a list but is marked %s", name, state)
		}
		if i := slices.IndexFunc(items, isNotObject); i >= 0 {
			return fmt.Errorf("item %d of %s is not an object", i, name)
		}
	}
	return nil
}

func isNotObject(item json.RawMessage) bool { return len(item) == 0 || item[0] != '{' }
