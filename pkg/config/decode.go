package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	strictjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/schemagen"
)

// decode is strict, and words its errors for someone who wrote YAML.
func decode(document []byte, config *Config) error {
	err := strictjson.Unmarshal(document, config, strictjson.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("it is not valid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	semantic, ok := errors.AsType[*strictjson.SemanticError](err)
	if !ok {
		return err
	}
	path := slices.Collect(semantic.JSONPointer.Tokens())
	where := strings.Join(path, ".")
	switch {
	case len(path) == 0:
		return errors.New("it is not a mapping of keys to values; see docs/configuration.md")
	case errors.Is(err, strictjson.ErrUnknownName):
		last := len(path) - 1
		return fmt.Errorf("unknown key %q; %s", where, names.Suggest(path[last], keysAt(path[:last]), "remove it"))
	case semantic.Err != nil:
		return fmt.Errorf("%s: %w", where, semantic.Err)
	}
	return fmt.Errorf("%s must be %s", where, describe(semantic.GoType))
}

func keysAt(path []string) []string {
	schema := schemagen.Of(Config{})
	for _, key := range path {
		schema = schema.Child(key)
	}
	return slices.Collect(maps.Keys(schema.Properties))
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.String:
		return "text; put it in quotes"
	case reflect.Slice:
		return "a list, such as [a, b]"
	default:
		return "a mapping, such as {key: value}"
	}
}

// Date is a day in UTC.
type Date struct{ time.Time }

// UnmarshalJSON takes the day as YAML tools write it, with or without a time. Only year-first forms are unambiguous.
func (d *Date) UnmarshalJSON(data []byte) error {
	text := strings.TrimSpace(strings.Trim(string(data), `"`))
	if text == "null" {
		return nil
	}
	day, _, _ := strings.Cut(strings.ReplaceAll(text, "T", " "), " ")
	parsed, err := time.Parse("2006-1-2", strings.NewReplacer("/", "-", ".", "-").Replace(day))
	if err != nil {
		return fmt.Errorf("%s is not a date; write it as YYYY-MM-DD", data)
	}
	d.Time = parsed
	return nil
}

func (d Date) String() string { return d.Format(time.DateOnly) }
