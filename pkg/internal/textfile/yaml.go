package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v2"
	yamlnodes "go.yaml.in/yaml/v3"
	k8syaml "sigs.k8s.io/yaml"
)

// YAMLHint follows a parser's error, whose cause an editor often does not show.
const YAMLHint = "save it as UTF-8 text with nothing around the YAML, and indent it with plain spaces, not tabs"

func yamlToJSON(text []byte) ([]byte, error) {
	// A final newline belongs to a block scalar that ends the file.
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(bytes.Clone(text), '\n')
	}
	if err := CheckYAML(text); err != nil {
		return nil, err
	}
	if err := checkOneDocument(text); err != nil {
		return nil, err
	}
	converted, err := k8syaml.YAMLToJSONStrict(text)
	switch {
	case err != nil:
		return nil, invalidYAML(err)
	case string(converted) == "null":
		return nil, ErrEmpty
	}
	return converted, nil
}

func invalidYAML(err error) error {
	return fmt.Errorf("it is not valid JSON or YAML (%.300s); %s", err.Error(), YAMLHint)
}

var errSeveralDocuments = errors.New("it holds more than one YAML document (remove the --- between them)")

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
			return invalidYAML(err)
		case count > 0 && document != nil:
			return errSeveralDocuments
		}
	}
}

// CheckYAML refuses a text that would take memory out of all proportion to its size.
func CheckYAML(text []byte) error {
	values := 0
	for _, starts := range []string{"\n", "\r", ",", "[", "{", "- ", "? "} {
		values += bytes.Count(text, []byte(starts))
	}
	if err := checkDensity(values-bytes.Count(text, []byte("\r\n")), len(text)); err != nil {
		return err
	}
	return checkAliases(text, len(text)+MaxSettings)
}

// checkAliases measures the text with its aliases expanded. The parser limits only how many values they add, and not how long those are.
func checkAliases(text []byte, limit int) error {
	if bytes.IndexByte(text, '&') < 0 || bytes.IndexByte(text, '*') < 0 {
		return nil
	}
	sizes := map[*yamlnodes.Node]int{}
	var size func(*yamlnodes.Node) int
	size = func(node *yamlnodes.Node) int {
		if node.Alias != nil {
			return sizes[node.Alias]
		}
		total := len(node.Value) + 1
		for _, child := range node.Content {
			total = min(total+size(child), limit+1)
		}
		if node.Anchor != "" {
			sizes[node] = total
		}
		return total
	}
	total := 0
	// A syntax error ends the loop, and is reported by the parser that follows.
	for decoder, document := yamlnodes.NewDecoder(bytes.NewReader(text)), new(yamlnodes.Node); decoder.Decode(document) == nil; {
		if total += size(document); total > limit {
			return fmt.Errorf("its YAML aliases (*NAME) add more than the limit of %d MiB", MaxSettings>>20)
		}
	}
	return nil
}
