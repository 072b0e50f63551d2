// Package schemagen derives the published JSON Schemas from Go types.
//
// The schemas also drive OPA's type checker, which understands only a narrow dialect: it treats an
// object with `properties` as closed, takes a list of types for its first, and ignores `oneOf`.
// General generators write those forms, so this one is our own.
package schemagen

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"time"
)

// Schema is the part of JSON Schema that is used.
type Schema struct {
	Dialect              string             `json:"$schema,omitempty"`
	Title                string             `json:"title,omitempty"`
	Type                 string             `json:"type,omitempty"`
	Required             []string           `json:"required,omitempty"`
	Properties           map[string]*Schema `json:"properties,omitempty"`
	AdditionalProperties *Schema            `json:"additionalProperties,omitempty"`
	Items                *Schema            `json:"items,omitempty"`
	AnyOf                []*Schema          `json:"anyOf,omitempty"`
}

// Document returns the schema of a whole document.
func Document(title string, shape any) *Schema {
	schema := Of(shape)
	schema.Dialect, schema.Title = "http://json-schema.org/draft-07/schema#", title
	schema.Required = []string{"apiVersion", "kind"}
	return schema
}

// Lines returns the schema of one line of a file that has a header and then entries, each with the required keys.
func Lines(title string, header, entry any, required ...string) *Schema {
	first, other := Document(title, header), Of(entry)
	schema := &Schema{Dialect: first.Dialect, Title: title, AnyOf: []*Schema{first, other}}
	first.Dialect, first.Title, other.Required = "", "", required
	return schema
}

// Of returns the schema of a value's type, or of what it points to.
func Of(shape any) *Schema {
	t := reflect.TypeOf(shape)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return ofType(t)
}

func ofType(t reflect.Type) *Schema {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return &Schema{Type: "string"}
	case t.Kind() != reflect.Pointer && reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return &Schema{}
	}
	switch t.Kind() {
	case reflect.Pointer:
		inner := ofType(t.Elem())
		if inner.Type == "" {
			return inner
		}
		return &Schema{AnyOf: []*Schema{inner, {Type: "null"}}}
	case reflect.Struct:
		return &Schema{Type: "object", Properties: properties(t)}
	case reflect.Map:
		return &Schema{Type: "object", AdditionalProperties: ofType(t.Elem())}
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return &Schema{Type: "string"}
		}
		return &Schema{Type: "array", Items: ofType(t.Elem())}
	case reflect.String:
		return &Schema{Type: "string"}
	case reflect.Bool:
		return &Schema{Type: "boolean"}
	case reflect.Interface:
		return &Schema{}
	default:
		return &Schema{Type: "number"}
	}
}

func properties(t reflect.Type) map[string]*Schema {
	found := map[string]*Schema{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "":
			maps.Copy(found, properties(field.Type))
		case field.Tag.Get("schema") == "nullable":
			found[name] = ofType(reflect.PointerTo(field.Type))
		case name != "" && name != "-" && name != "managedFields":
			found[name] = ofType(field.Type)
		}
	}
	return found
}

// Child returns the schema of a member or element, which is empty where anything goes.
func (s *Schema) Child(key string) *Schema {
	child := cmp.Or(s.Properties[key], s.AdditionalProperties, s.Items, &Schema{})
	if len(child.AnyOf) > 0 {
		return child.AnyOf[0]
	}
	return child
}
