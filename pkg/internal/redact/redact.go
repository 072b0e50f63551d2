// Package redact takes bulk, and whatever may be a secret, out of API objects. Everything else keeps its order and spelling.
package redact

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth keeps a snapshot within the depth that textfile reads back.
const maxDepth = 100

// Rule says whether to drop a member, or an element of an array.
// The path holds the keys down to it; arrays add nothing, so an element has the path of its array.
type Rule func(path []string, value jsontext.Value) bool

// Apply returns a compact copy of a JSON value without what the rule drops. It masks secrets in the free text that stays.
func Apply(value json.RawMessage, drop Rule) (json.RawMessage, error) {
	f := filter{drop: drop, out: make([]byte, 0, len(value))}
	f.decoder = jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err := f.value(make([]string, 0, 16)); err != nil {
		return nil, err
	}
	return bytes.Clone(f.out), nil
}

type filter struct {
	decoder *jsontext.Decoder
	drop    Rule
	out     []byte
}

func (f *filter) value(path []string) error {
	kind := f.decoder.PeekKind()
	if kind != '{' && kind != '[' {
		scalar, err := f.decoder.ReadValue()
		if err == nil && kind == '"' && len(path) > 0 && isProse(path, scalar) {
			prose := text(scalar)
			if masked := Mask(prose); masked != prose {
				// The only possible error is invalid UTF-8, which is replaced.
				scalar, _ = jsontext.AppendQuote(nil, masked)
			}
		}
		f.out = append(f.out, scalar...)
		return err
	}
	if f.decoder.StackDepth() == maxDepth {
		return fmt.Errorf("an object of the reply is nested deeper than the limit of %d levels", maxDepth)
	}
	if _, err := f.decoder.ReadToken(); err != nil {
		return err
	}
	f.out = append(f.out, byte(kind))
	first := len(f.out)
	for next := f.decoder.PeekKind(); next != '}' && next != ']'; next = f.decoder.PeekKind() {
		before := len(f.out)
		if before > first {
			f.out = append(f.out, ',')
		}
		inner, err := f.name(path, kind)
		if err != nil {
			return err
		}
		start := len(f.out)
		if err := f.value(inner); err != nil {
			return err
		}
		if len(inner) > 0 && f.drop(inner, f.out[start:]) {
			f.out = f.out[:before]
		}
	}
	end, err := f.decoder.ReadToken()
	f.out = append(f.out, byte(end.Kind()))
	return err
}

// isProse is true for a field in which people and programs write freely, and for a sentence or an address in any field but a name.
// The entries of annotations and metadata are left to the rule, which drops one whole.
func isProse(path []string, value jsontext.Value) bool {
	switch parent, key := split(path); key {
	case "description", "message", "failureMessage", "errorMessage", "note", "tags", "opt_value", "status_reason", "config_detail", "volumeHandle", "snapshotHandle":
		return true
	default:
		return key != "name" && parent != "annotations" && parent != "metadata" && (bytes.IndexByte(value, ' ') >= 0 || bytes.Contains(value, []byte("://")))
	}
}

// name copies a member's name, and returns the member's path.
func (f *filter) name(path []string, container jsontext.Kind) ([]string, error) {
	if container == '[' {
		return path, nil
	}
	quoted, err := f.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	f.out = append(append(f.out, quoted...), ':')
	return append(path, text(quoted)), nil
}

// text returns a JSON string's content, and "" for any other value.
func text(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return string(value[1 : len(value)-1])
	}
	// The only possible error is invalid UTF-8, which is replaced.
	unquoted, _ := jsontext.AppendUnquote(nil, value)
	return string(unquoted)
}

// Keep is the rule that drops every member whose key is not listed, at any depth.
// It ignores case, as the programs that read such files do.
func Keep(keys ...string) Rule {
	return func(path []string, _ jsontext.Value) bool {
		return !slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, path[len(path)-1]) })
	}
}
