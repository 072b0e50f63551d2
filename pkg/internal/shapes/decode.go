package shapes

import (
	"bytes"
	"encoding/json"

	fastjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Decode reads an API's object into its shape. It is json.Unmarshal, several times quicker, and exact about the case of keys.
func Decode(data []byte, into any) error {
	return fastjson.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// ID returns the ID of an OpenStack object, or "".
func ID(object json.RawMessage) string {
	var resource Link
	if Decode(object, &resource) != nil {
		return ""
	}
	return resource.ID
}

// Mentioning decodes only the objects that hold the text, which is far quicker than decoding all.
func Mentioning[T any](objects []json.RawMessage, text string) ([]T, error) {
	var found []T
	for _, raw := range objects {
		if !bytes.Contains(raw, []byte(text)) {
			continue
		}
		var value T
		if err := Decode(raw, &value); err != nil {
			return nil, err
		}
		found = append(found, value)
	}
	return found, nil
}
