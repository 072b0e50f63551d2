package flow

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/schemagen"
)

// Value is every form that a term can have. It is empty for a term that is always undefined.
type Value []*form

// lazy puts off the work until a question needs the answer.
type lazy func() Value

type form struct {
	// fields holds an object's fixed keys.
	fields map[string]lazy
	// keys and members are set for a list, a set, and an object whose keys are not fixed.
	keys, members lazy
	// inSchema is set for an object of the snapshot.
	inSchema bool
}

var (
	unknown, text, scalar = &form{}, &form{}, &form{}

	fact = &form{fields: map[string]lazy{"value": just(unknown), "origin": just(text)}}
)

func just(f *form) lazy { return func() Value { return Value{f} } }

// once gives a value that depends on itself as unknown.
func once(compute lazy) lazy {
	value, started := Value{unknown}, false
	return func() Value {
		if !started {
			started = true
			value = compute()
		}
		return value
	}
}

func (v Value) or(other Value) Value {
	v = slices.Clip(v)
	for _, f := range other {
		if !slices.Contains(v, f) {
			v = append(v, f)
		}
	}
	return v
}

func (v Value) all(holds func(*form) bool) bool {
	return len(v) > 0 && !slices.ContainsFunc(v, func(f *form) bool { return !holds(f) })
}

// at returns what a key selects. A key that is not a constant string may select any field.
func (v Value) at(key *ast.Term) (found Value) {
	name, fixed := key.Value.(ast.String)
	for _, f := range v {
		if f == unknown {
			return Value{unknown}
		}
		if f.members != nil {
			found = found.or(f.members())
		}
		for _, field := range slices.Sorted(maps.Keys(f.fields)) {
			if !fixed || field == string(name) {
				found = found.or(f.fields[field]())
			}
		}
	}
	return found
}

// Members returns what `some x in` gives.
func (v Value) Members() Value { return v.at(ast.Wildcard) }

func (v Value) keys() (found Value) {
	for _, f := range v {
		switch {
		case f == unknown:
			return Value{unknown}
		case f.keys != nil:
			found = found.or(f.keys())
		case f.fields != nil:
			found = found.or(Value{text})
		}
	}
	return found
}

// Fields returns the keys that the value can have, and false if it can have others too.
func (v Value) Fields() (fields []string, complete bool) {
	for _, f := range v {
		if f == unknown || f.members != nil {
			return nil, false
		}
		fields = slices.AppendSeq(fields, maps.Keys(f.fields))
	}
	slices.Sort(fields)
	return slices.Compact(fields), true
}

// IsUnknown reports whether the value's origin was lost, or is text that a built-in has parsed.
func (v Value) IsUnknown() bool { return slices.Contains(v, unknown) }

// InSchema reports whether the value can be an object of the snapshot.
func (v Value) InSchema() bool {
	return slices.ContainsFunc(v, func(f *form) bool { return f.inSchema })
}

// IsText reports whether the value is always a string.
func (v Value) IsText() bool { return v.all(func(f *form) bool { return f == text }) }

// IsFact reports whether the value is always an object with a value and an origin.
func (v Value) IsFact() bool {
	return v.all(func(f *form) bool { return f.fields["value"] != nil && f.fields["origin"] != nil })
}

func ofSchema(schema *schemagen.Schema) lazy {
	return once(func() (value Value) {
		switch {
		case len(schema.AnyOf) > 0:
			for _, choice := range schema.AnyOf {
				value = value.or(ofSchema(choice)())
			}
			return value
		case schema.Items != nil:
			return Value{{keys: just(scalar), members: ofSchema(schema.Items)}}
		case schema.AdditionalProperties != nil:
			return Value{{keys: just(text), members: ofSchema(schema.AdditionalProperties)}}
		case len(schema.Properties) > 0:
			object := &form{fields: map[string]lazy{}, inSchema: true}
			for name, property := range schema.Properties {
				object.fields[name] = ofSchema(property)
			}
			return Value{object}
		case schema.Type == "string":
			return Value{text}
		case schema.Type == "" || schema.Type == "object":
			return Value{unknown}
		}
		return Value{scalar}
	})
}
