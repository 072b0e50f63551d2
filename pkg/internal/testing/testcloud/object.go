package testcloud

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Object is a JSON object in its API's own shape.
type Object map[string]any

// At follows a dotted path of keys and indexes, such as "fixed_ips.0.ip_address". It gives nil if there is none.
func (o Object) At(path string) any {
	var value any = o
	for key := range strings.SplitSeq(path, ".") {
		if index, err := strconv.Atoi(key); err == nil && index >= 0 && index < len(asList(value)) {
			value = asList(value)[index]
		} else {
			value = asObject(value)[key]
		}
	}
	return value
}

// Text is the value at a path as text; null and a missing value are "".
func (o Object) Text(path string) string { return text(o.At(path)) }

// Object is the object at a path, or nil.
func (o Object) Object(path string) Object { return asObject(o.At(path)) }

// Objects is the list of objects at a path.
func (o Object) Objects(path string) []Object {
	objects := []Object{}
	for _, item := range asList(o.At(path)) {
		objects = append(objects, asObject(item))
	}
	return objects
}

// Texts is the list of strings at a path.
func (o Object) Texts(path string) []string {
	texts := []string{}
	for _, item := range asList(o.At(path)) {
		texts = append(texts, text(item))
	}
	return texts
}

// Clone is a deep copy that holds only the types that JSON decodes to.
func (o Object) Clone() Object {
	clone, _ := decode(encode(o))
	return clone
}

// Only is a shallow copy with the given keys, where they are present.
func (o Object) Only(keys ...string) Object {
	kept := Object{}
	for _, key := range keys {
		if value, present := o[key]; present {
			kept[key] = value
		}
	}
	return kept
}

func (o Object) id() string { return text(o["id"]) }

func (o Object) number(path string) int {
	n, _ := strconv.Atoi(o.Text(path))
	return n
}

func (o Object) has(key string) bool {
	_, present := o[key]
	return present
}

// withDefaults fills in the keys that are missing.
func (o Object) withDefaults(defaults Object) Object {
	for key, value := range defaults {
		if !o.has(key) {
			o[key] = value
		}
	}
	return o
}

// withNulls sets the missing ones of these space-separated keys to null.
func (o Object) withNulls(keys string) Object {
	for key := range strings.FieldsSeq(keys) {
		o.withDefaults(Object{key: nil})
	}
	return o
}

func text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	default:
		return string(encode(value))
	}
}

func asObject(value any) Object {
	switch value := value.(type) {
	case Object:
		return value
	case map[string]any:
		return value
	}
	return nil
}

func asList(value any) []any {
	switch value := value.(type) {
	case []any:
		return value
	case []Object:
		return widen(value)
	case []map[string]any:
		return widen(value)
	case []string:
		return widen(value)
	}
	return nil
}

func widen[T any](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("testcloud: not JSON: %v", err))
	}
	return data
}

func decode(data []byte) (Object, error) {
	var o Object
	err := json.Unmarshal(data, &o)
	return o, err
}

// collection keeps objects by ID, in the order they were added.
type collection struct {
	byID  map[string]Object
	order []string
}

func (c *collection) get(id string) Object { return c.byID[id] }

func (c *collection) put(id string, o Object) Object {
	if c.byID == nil {
		c.byID = map[string]Object{}
	}
	if c.byID[id] == nil {
		c.order = append(c.order, id)
	}
	c.byID[id] = o
	return o
}

func (c *collection) remove(id string) {
	delete(c.byID, id)
	c.order = slices.DeleteFunc(c.order, func(other string) bool { return other == id })
}

func (c *collection) all() []Object {
	return c.where(func(Object) bool { return true })
}

func (c *collection) where(keep func(Object) bool) []Object {
	objects := []Object{}
	for _, id := range c.order {
		if keep(c.byID[id]) {
			objects = append(objects, c.byID[id])
		}
	}
	return objects
}

func (c *collection) having(path, value string) []Object {
	return c.where(func(o Object) bool { return o.Text(path) == value })
}

type store map[string]*collection

func (s store) of(kind string) *collection {
	if s[kind] == nil {
		s[kind] = &collection{}
	}
	return s[kind]
}

func pluck(objects []Object, path string) []string {
	values := make([]string, len(objects))
	for i, o := range objects {
		values[i] = o.Text(path)
	}
	return values
}

func hasDuplicates(values []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(values)))) != len(values)
}
