package textfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestLargeYAMLGivesTheSameDocument(t *testing.T) {
	var objects []any
	for i := range 300 {
		objects = append(objects, map[string]any{
			"id": fmt.Sprint(i), "script": "- a\n# b\n\n---\nkey: c\n", "long": strings.Repeat("some words ", 700), strings.Repeat("k", 200): []any{},
		})
	}
	want, err := json.Marshal(map[string]any{"a": 1, "peers": []any{1, map[string]any{"lists": map[string]any{"nodes": objects}, "z": nil}}, "z": "end\n"})
	if err != nil {
		t.Fatal(err)
	}
	text, err := yaml.JSONToYAML(want)
	if err != nil || len(text) <= maxParsedAtOnce {
		t.Fatalf("%d bytes, %v", len(text), err)
	}
	asSaved := "# note\r\n---\r\n" + strings.ReplaceAll(string(text), "\n", "\r\n") + "...\r\n"
	for name, form := range map[string]string{"as written": string(text), "with CRLF and marks": asSaved} {
		if got, err := ToJSON([]byte(form)); !bytes.Equal(got, want) {
			t.Errorf("%s: the document changed (%v)", name, err)
		}
	}
	for want, damaged := range map[string]string{
		"more than one YAML document": string(text) + "---\na: 2\n",
		"counting lines from line":    strings.Replace(string(text), `id: "299"`, `id: "299`, 1),
	} {
		if _, err := ToJSON([]byte(damaged)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
