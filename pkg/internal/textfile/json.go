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

// ErrEmpty is the error for a file with nothing but white space and comments.
var ErrEmpty = errors.New("it is empty")

// ToJSON returns a JSON document as it is, and any other text converted from YAML.
// Damaged JSON is returned as it is too, so that the document's own decoder can say where the damage is.
func ToJSON(text []byte) ([]byte, error) {
	// Windows' `copy` ends a file with Ctrl-Z.
	text = bytes.TrimRight(text, " \t\r\n\x1a")
	document := bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(text), []byte("---")))
	if !isJSONObject(document) {
		var err error
		if document, err = yamlToJSON(text); err != nil {
			return nil, err
		}
	}
	return document, checkDepth(document)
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

func checkDepth(document []byte) error {
	depth := 0
	for i := 0; i < len(document); i++ {
		switch document[i] {
		case '"':
			for i++; i < len(document) && document[i] != '"'; i++ {
				if document[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			if depth++; depth > MaxDepth {
				return fmt.Errorf("it is nested deeper than the limit of %d levels", MaxDepth)
			}
		case '}', ']':
			depth--
		}
	}
	return nil
}
