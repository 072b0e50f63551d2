package httpapi

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// Fields splits a reply's top-level object. The error says what came instead.
func Fields(body []byte) (map[string]jsontext.Value, error) {
	if len(body) == 0 {
		return nil, errors.New("the reply is empty")
	}
	var fields map[string]jsontext.Value
	if err := shapes.Decode(body, &fields); err != nil {
		if body[0] == '{' {
			return nil, errors.New("the reply is cut short or is not valid JSON")
		}
		return nil, fmt.Errorf("the reply is not JSON: %.200s", Summarize(body))
	}
	return fields, nil
}

// Objects splits an array of objects.
func Objects(array jsontext.Value) ([]json.RawMessage, error) {
	var values []jsontext.Value
	if array.Kind() != '[' || shapes.Decode(array, &values) != nil {
		return nil, errors.New("the reply holds no list")
	}
	objects := make([]json.RawMessage, len(values))
	for i, value := range values {
		if value.Kind() != '{' {
			return nil, fmt.Errorf("item %d of the reply is not an object", i)
		}
		objects[i] = json.RawMessage(value)
	}
	return objects, nil
}
