package snapshot

import (
	"cmp"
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

const maxObjects = 2_000_000

var errTooManyObjects = fmt.Errorf("it holds more than the limit of %d objects", maxObjects)

// Parse reads a snapshot from JSON or YAML text. It refuses one that is not whole.
// The snapshot shares the text, which must not change afterwards.
func Parse(text []byte) (*Snapshot, error) {
	document, err := textfile.ToJSON(text)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, retake)
	}
	s := &Snapshot{}
	err = fastjson.Unmarshal(document, s, jsontext.AllowInvalidUTF8(true),
		fastjson.WithUnmarshalers(fastjson.JoinUnmarshalers(objectsWithin(document), textfile.TimeUnmarshaler)))
	if errors.Is(err, errTooManyObjects) {
		return nil, errTooManyObjects
	}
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
	if err := checkHeader(s.APIVersion, s.Kind); err != nil {
		return nil, err
	}
	if err := s.validate(); err != nil {
		return nil, fmt.Errorf("%w; %s", err, retake)
	}
	return s, nil
}

// objectsWithin makes each object a part of the document, which saves a copy of nearly all of it.
func objectsWithin(document []byte) *fastjson.Unmarshalers {
	count := 0
	return fastjson.UnmarshalFromFunc(func(decoder *jsontext.Decoder, object *json.RawMessage) error {
		value, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if count++; count > maxObjects {
			return errTooManyObjects
		}
		end := int(decoder.InputOffset())
		*object = document[end-len(value) : end : end]
		return nil
	})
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
	if err := cmp.Or(s.validateSources(), s.validateProbes()); err != nil {
		return err
	}
	// Rego compares a text with a number without an error, so ports written as text would admit traffic that the cloud blocks.
	if _, err := Mentioning[struct {
		Rules []struct {
			Min *int `json:"port_range_min"`
			Max *int `json:"port_range_max"`
		} `json:"security_group_rules"`
	}](s, "openstack.security_groups", ""); err != nil {
		return errors.New("a security group rule has a port that is not a number, so the file was edited")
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
		case name == ProbesSource:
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
