package snapshot

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	fastjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// ErrNoObject is in the error of a read or an edit of an object that the snapshot lacks.
var ErrNoObject = errors.New("the snapshot has no")

// List decodes the objects of a source. It fails unless the source is complete, because unknown is not empty.
func List[T any](s *Snapshot, source string) ([]T, error) {
	if outcome := s.Source(source); outcome.State != Complete {
		return nil, fmt.Errorf("%s is %s", source, strings.TrimSuffix(fmt.Sprintf("%s (%s)", outcome.State, outcome.Detail), " ()"))
	}
	return Mentioning[T](s, source, "")
}

// Mentioning decodes the objects of a source whose JSON holds a text, such as an ID. A source that is not complete has none.
func Mentioning[T any](s *Snapshot, source, text string) ([]T, error) {
	found, err := shapes.Mentioning[T](s.Items(source), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return found, nil
}

// Get decodes the object that ref names.
func Get[T any](s *Snapshot, ref Ref) (object T, err error) {
	raw, found := s.Find(ref)
	if !found {
		return object, fmt.Errorf("%w %s", ErrNoObject, ref)
	}
	err = shapes.Decode(raw, &object)
	return object, err
}

// Store is Put for an object that is not yet encoded.
func (s *Snapshot) Store(ref Ref, object any) error {
	raw, err := encode(object)
	if err != nil {
		return err
	}
	return s.Put(ref, raw)
}

// Edit changes an object through a type, and keeps every top-level field that the change leaves alone.
func Edit[T any](s *Snapshot, ref Ref, change func(*T)) error {
	object, err := Get[T](s, ref)
	before, beforeErr := fieldsOf(object)
	if err := cmp.Or(err, beforeErr); err != nil {
		return err
	}
	change(&object)
	after, err := fieldsOf(object)
	if err != nil {
		return err
	}
	maps.DeleteFunc(after, func(name string, value json.RawMessage) bool { return string(value) == string(before[name]) })
	return s.SetFields(ref, after)
}

// SetFields replaces those top-level fields of an object that changes, a struct or a map, has.
func (s *Snapshot) SetFields(ref Ref, changes any) error {
	fields, err := Get[map[string]json.RawMessage](s, ref)
	changed, changesErr := fieldsOf(changes)
	if err := cmp.Or(err, changesErr); err != nil {
		return err
	}
	maps.Copy(fields, changed)
	return s.Store(ref, fields)
}

func fieldsOf(object any) (fields map[string]json.RawMessage, err error) {
	raw, err := encode(object)
	if err != nil {
		return nil, err
	}
	err = shapes.Decode(raw, &fields)
	return fields, err
}

func encode(object any) (json.RawMessage, error) {
	return fastjson.Marshal(object, fastjson.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}
