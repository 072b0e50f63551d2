package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting that a document may have. API objects stay under 20.
const MaxDepth = 200

// A value takes far more memory than "{}," takes in a file. Real documents have over 20 bytes to a value.
const (
	freeValues    = 500_000
	bytesPerValue = 12
)

// ErrEmpty is the error for a file with nothing but white space and comments.
var ErrEmpty = errors.New("it is empty")

// ToJSON returns a JSON document as it is, and any other text converted from YAML.
// Damaged JSON is returned as it is too, so that the document's own decoder can say where the damage is.
func ToJSON(text []byte) ([]byte, error) {
	document := bytes.TrimSpace(text)
	if !isJSONObject(document) {
		var err error
		if document, err = yamlToJSON(text); err != nil {
			return nil, err
		}
	}
	return document, CheckJSON(document)
}

// isJSONObject reports whether the JSON parser accepts the first two tokens. That tells {"a": 1} from YAML's {a: 1}.
func isJSONObject(document []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(document), jsontext.AllowInvalidUTF8(true))
	opening, err := decoder.ReadToken()
	if err != nil || opening.Kind() != '{' {
		return false
	}
	_, err = decoder.ReadToken()
	return err == nil || errors.Is(err, io.ErrUnexpectedEOF)
}

// CheckJSON refuses a text that would take time or memory out of all proportion to its size.
func CheckJSON(document []byte) error {
	depth, values, blanks := 0, 0, 0
	for i := 0; i < len(document); i++ {
		switch document[i] {
		case '"':
			for i++; i < len(document) && document[i] != '"'; i++ {
				if document[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			if depth, values = depth+1, values+1; depth > MaxDepth {
				return fmt.Errorf("it is nested deeper than the limit of %d levels", MaxDepth)
			}
		case '}', ']':
			depth--
		case ',':
			values++
		case ' ', '\n', '\t', '\r':
			blanks++
		}
	}
	return checkDensity(values, len(document)-blanks)
}

func checkDensity(values, size int) error {
	if limit := freeValues + size/bytesPerValue; values > limit {
		return fmt.Errorf("it holds %d values, and the limit for a file of its size is %d", values, limit)
	}
	return nil
}
