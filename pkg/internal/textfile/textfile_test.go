package textfile_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
)

func TestRefusals(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := '1'; i <= '9'; i++ {
		bomb += "a" + string(i) + ": &a" + string(i) + " [" + strings.Repeat("*a"+string(i-1)+",", 9) + "]\n"
	}
	for text, want := range map[string]string{
		"":                                  "empty",
		"# only a comment\n":                "empty",
		"a: 1\n---\nb: 2\n":                 "more than one",
		"a:\n\tb: 1\n":                      "not tabs",
		"```yaml\na: 1\n```":                "nothing around",
		"a: 1\na: 2\n":                      "already",
		"\x1f\x8b\x08\x00\x00":              "UTF-8 text",
		`{"a":` + strings.Repeat("[", 1000): "nested deeper",
		"a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300): "nested deeper",
		"a: " + strings.Repeat("[", 100000):                         "depth",
		bomb:                                                        "aliases",
		"a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 5000) + "]": "aliases",
		"a: [" + strings.Repeat("b,", 2<<20) + "]":                                             "the limit for a file of its size",
		`{"a":[` + strings.Repeat("{},", 1<<20) + "{}]}":                                       "the limit for a file of its size",
		"a\x00:\x00 \x001\x00":                      "save it as UTF-8",
		strings.Repeat(" ", textfile.MaxSettings+1): "limit of 16 MiB",
	} {
		decoded, err := textfile.ReadFrom(strings.NewReader(text), textfile.MaxSettings)
		if err == nil {
			_, err = textfile.ToJSON(decoded)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: error %v lacks %q", text, err, want)
		}
	}
}

func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	write := func(text string, outcome error) error {
		return textfile.Write(path, func(out io.Writer) error {
			_, err := io.WriteString(out, text)
			return errors.Join(err, outcome)
		})
	}
	if err := write("old", nil); err != nil {
		t.Fatal(err)
	}
	if write("new", io.ErrShortWrite) == nil {
		t.Error("the failure was lost")
	}
	text, _ := textfile.Read(path, 10)
	if entries, _ := os.ReadDir(dir); string(text) != "old" || len(entries) != 1 {
		t.Errorf("%q among %d files", text, len(entries))
	}
}
