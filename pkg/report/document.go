package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode"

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
	converted, err := yaml.JSONToYAML(escapeInJSON(markBidi(text)))
	if err != nil {
		return err
	}
	_, err = out.Write(escapeMarkedBidi(converted))
	return err
}

// escapeInJSON also escapes the characters that JSON allows, but terminals obey and YAML refuses.
func escapeInJSON(text []byte) []byte {
	return rewrite(text, func(r rune) bool { return r >= 0x7f && r <= 0xffff && isControl(r) }, appendEscape)
}

// markBidi puts a NUL before each character that reorders text, which the YAML encoder would print as it is.
// The encoder then quotes the string, and escapeMarkedBidi can turn each pair into an escape.
func markBidi(text []byte) []byte {
	return rewrite(text, isBidi, func(out []byte, r rune) []byte { return fmt.Appendf(out, `\u0000%c`, r) })
}

func escapeMarkedBidi(text []byte) []byte {
	return rewrite(text, isBidi, func(out []byte, r rune) []byte { return appendEscape(bytes.TrimSuffix(out, []byte(`\0`)), r) })
}

func isBidi(r rune) bool { return r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r) }

func appendEscape(out []byte, r rune) []byte { return fmt.Appendf(out, `\u%04x`, r) }

func rewrite(text []byte, matches func(rune) bool, appendInstead func([]byte, rune) []byte) []byte {
	if !bytes.ContainsFunc(text, matches) {
		return text
	}
	out := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if matches(r) {
			out = appendInstead(out, r)
		} else {
			out = append(out, string(r)...)
		}
	}
	return out
}
