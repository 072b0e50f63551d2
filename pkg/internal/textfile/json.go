package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v2"
	k8syaml "sigs.k8s.io/yaml"
)

// MaxDepth is the deepest nesting that a document may have. API objects stay under 20.
const MaxDepth = 200

// ErrEmpty is the error for a file with nothing but white space and comments.
var ErrEmpty = errors.New("it is empty")

// ToJSON returns a JSON document as it is, and a YAML one converted.
func ToJSON(text []byte) ([]byte, error) {
	text = bytes.TrimRight(text, " \t\r\n\x1a")
	body := bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(text), []byte("---")))
	if !looksLikeJSON(body) {
		var err error
		if body, err = yamlToJSON(text); err != nil {
			return nil, err
		}
	}
	return body, checkDepth(body)
}

// looksLikeJSON tells {"a": 1} from YAML's {a: 1}.
func looksLikeJSON(body []byte) bool {
	rest, isObject := bytes.CutPrefix(body, []byte("{"))
	rest = bytes.TrimSpace(rest)
	return isObject && (len(rest) == 0 || rest[0] == '"')
}

func yamlToJSON(text []byte) ([]byte, error) {
	// A final newline belongs to a block scalar that ends the file.
	text = append(bytes.Clone(text), '\n')
	if err := checkOneDocument(text); err != nil {
		return nil, err
	}
	converted, err := k8syaml.YAMLToJSONStrict(text)
	switch {
	case err != nil:
		return nil, invalidYAML(text, err)
	case string(converted) == "null":
		return nil, ErrEmpty
	}
	return converted, nil
}

func invalidYAML(text []byte, err error) error {
	return fmt.Errorf("it is not valid JSON or YAML (%w); %s", err, YAMLAdvice(text, "check its indentation and quotes"))
}

// YAMLAdvice names what copying from a web page leaves behind, which an editor does not show.
func YAMLAdvice(text []byte, otherwise string) string {
	switch {
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")):
		return "remove the ``` lines"
	case bytes.ContainsRune(text, '\u00a0'):
		return "replace its no-break spaces (U+00A0) by plain ones"
	case bytes.Contains(text, []byte("\n\t")):
		return "indent it with spaces, not tabs"
	}
	return otherwise
}

// checkOneDocument guards against the converter, which silently drops every document but the first.
func checkOneDocument(text []byte) error {
	if !bytes.Contains(text, []byte("\n---")) {
		return nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for count := 0; ; count++ {
		var document any
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return invalidYAML(text, err)
		case count > 0 && document != nil:
			return errors.New("it holds more than one YAML document (remove the --- between them)")
		}
	}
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
