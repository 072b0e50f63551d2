package textfile

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	fastjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Header is how each of the plugin's documents starts.
type Header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

// Check refuses another kind of document, or another version.
func (h Header) Check(apiVersion, kind string) error {
	switch {
	case h.Kind == "":
		return fmt.Errorf("it has no kind, so it is cut short or not a %s", strings.ToLower(kind))
	case h.Kind != kind:
		return fmt.Errorf("its kind is %q, not %q", h.Kind, kind)
	case h.APIVersion != apiVersion:
		return fmt.Errorf("its apiVersion is %q and this release reads %q; upgrade the plugin (kubectl krew upgrade openstack)",
			h.APIVersion, apiVersion)
	}
	return nil
}

// TimeUnmarshaler decodes times, also as other tools write them back: with a space for the T, or no colon in the offset.
var TimeUnmarshaler = fastjson.UnmarshalFunc(func(value []byte, moment *time.Time) (err error) {
	if string(value) == "null" {
		return nil
	}
	text := strings.Replace(strings.Trim(string(value), `"`), " ", "T", 1)
	if *moment, err = time.Parse(time.RFC3339, text); err != nil {
		*moment, err = time.Parse("2006-01-02T15:04:05Z0700", text)
	}
	return err
})

// AnyTime is TimeUnmarshaler as a decoding option.
var AnyTime = fastjson.WithUnmarshalers(TimeUnmarshaler)

// Damage puts the error of decoding a document in a user's words.
func Damage(err error, kind string) string {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "it is cut short"
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Sprintf("it is not valid JSON at byte %d (%v)", syntax.ByteOffset, syntax.Err)
	}
	if semantic, ok := errors.AsType[*fastjson.SemanticError](err); ok {
		if semantic.JSONPointer == "" {
			return "it is not a " + strings.ToLower(kind)
		}
		return fmt.Sprintf("its value at %s has the wrong form", semantic.JSONPointer)
	}
	return err.Error()
}
