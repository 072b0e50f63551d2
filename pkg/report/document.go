package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/yaml"
)

// Document writes any of the plugin's documents as "json" or "yaml".
func Document(out io.Writer, format string, document any) error {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(document); err != nil {
		return err
	}
	text := jsontext.Value(buffer.Bytes())
	if format == "json" {
		if err := text.Indent(jsontext.WithIndent("  "), jsontext.PreserveRawStrings(true)); err != nil {
			return err
		}
		_, err := out.Write(append(escapeInJSON(text), '\n'))
		return err
	}
	converted, err := yaml.JSONToYAML(escapeInJSON(text))
	if err != nil {
		return err
	}
	_, err = out.Write(converted)
	return err
}

// escapeInJSON also escapes the characters that JSON allows, but terminals obey and YAML refuses.
func escapeInJSON(text []byte) []byte {
	needsEscape := func(r rune) bool { return r >= 0x7f && r <= 0xffff && isControl(r) }
	if !bytes.ContainsFunc(text, needsEscape) {
		return text
	}
	escaped := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if needsEscape(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = append(escaped, string(r)...)
		}
	}
	return escaped
}
