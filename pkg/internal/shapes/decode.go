package shapes

import (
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
