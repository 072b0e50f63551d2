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

// maxParsedAtOnce bounds what the YAML parser is given, since it takes up to 200 times that in memory.
const maxParsedAtOnce = 2 << 20

func yamlToJSON(text []byte) ([]byte, error) {
	if len(text) > maxParsedAtOnce {
		return convertInParts(text)
	}
	converted, err := convert(text, MaxSettings)
	if string(converted) == "null" {
		return nil, ErrEmpty
	}
	return converted, err
}

// convert refuses a text that its aliases would make larger than limit.
func convert(text []byte, limit int) ([]byte, error) {
	// A final newline belongs to a block scalar that ends the file.
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(bytes.Clone(text), '\n')
	}
	if err := checkAliases(text, limit); err != nil {
		return nil, err
	}
	if err := checkOneDocument(text); err != nil {
		return nil, err
	}
	converted, err := k8syaml.YAMLToJSONStrict(text)
	if err != nil {
		return nil, invalidYAML(text, err)
	}
	return converted, nil
}

func invalidYAML(text []byte, err error) error {
	return fmt.Errorf("it is not valid JSON or YAML (%.300s); %s", err.Error(), YAMLAdvice(text, "check its indentation and quotes"))
}

// YAMLAdvice explains a parser's error by what an editor does not show, such as what copying from a web page leaves behind.
func YAMLAdvice(text []byte, otherwise string) string {
	switch {
	case bytes.IndexByte(text, 0) >= 0:
		return "unpack it if it is compressed, or save it as UTF-8"
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")):
		return "remove the ``` lines"
	case bytes.ContainsRune(text, '\u00a0'):
		return "replace its no-break spaces (U+00A0) by plain ones"
	case bytes.Contains(text, []byte("\n\t")):
		return "indent it with spaces, not tabs"
	}
	return otherwise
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
			return invalidYAML(text, err)
		case count > 0 && document != nil:
			return errSeveralDocuments
		}
	}
}

// CheckYAMLSize is for a caller that parses YAML itself. It refuses a text that would take too much memory.
func CheckYAMLSize(text []byte) error {
	if len(text) > maxParsedAtOnce {
		return tooLarge(maxParsedAtOnce)
	}
	return checkAliases(text, MaxSettings)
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
			return fmt.Errorf("its YAML aliases (*NAME) make it larger than the limit of %d MiB", max(limit>>20, 1))
		}
	}
	return nil
}
