package apply

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func sample(t testing.TB) []byte {
	text, err := os.ReadFile("../../testdata/formats/v1/journal.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func reversalOf(t *testing.T, text []byte) *Reversal {
	t.Helper()
	journal, err := parseJournal(text)
	if err != nil {
		t.Fatal(err)
	}
	reversal, err := journal.Reversal()
	if err != nil {
		t.Fatal(err)
	}
	return reversal
}

func TestAJournalOfTheFirstVersionOpens(t *testing.T) {
	var got []string
	for _, step := range reversalOf(t, sample(t)).Actions {
		got = append(got, step.Verb)
	}
	want := "port.add-address-pair router.remove-route router.add-route port.remove-address-pair " +
		strings.Repeat("port.remove-security-group ", 3) + strings.Repeat("security-group.remove-rule ", 2) + "security-group.delete"
	if strings.Join(got, " ") != want {
		t.Error(got)
	}
}

func TestAJournalTornAnywhereKeepsEveryWholeLine(t *testing.T) {
	text := sample(t)
	for end := bytes.IndexByte(text, '\n'); end < len(text); end += 23 {
		whole := text[:bytes.LastIndexByte(text[:end+1], '\n')]
		torn := append(bytes.Clone(text[:end]), "\x00\x00"...)
		if got, want := len(reversalOf(t, torn).Actions), bytes.Count(whole, []byte(`"begin"`)); got != want {
			t.Fatalf("torn at %d, it reverses %d actions, want %d", end, got, want)
		}
	}
}

func TestAJournalSavedByAnEditorCanBeAddedTo(t *testing.T) {
	text := string(sample(t))
	for name, saved := range map[string]string{
		"torn":       text + `{"event":"beg`,
		"no newline": strings.TrimSpace(text),
		"CRLF":       strings.ReplaceAll(text, "\n", "\r\n"),
		"indented":   strings.ReplaceAll(text, `,"`, ",\n  \""),
		"times":      strings.ReplaceAll(strings.ReplaceAll(text, "-25T", "-25 "), `Z"`, `+0000"`),
		"UTF-16":     "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00",
	} {
		path := filepath.Join(t.TempDir(), "journal")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		journal, err := ReadJournal(path)
		if err != nil {
			t.Fatal(name, err)
		}
		if err := journal.append(Entry{Event: reversed, Number: 1}); err != nil {
			t.Fatal(name, err)
		}
		journal.Close()
		added, _ := os.ReadFile(path)
		if got, want := len(reversalOf(t, added).Actions), len(reversalOf(t, []byte(text)).Actions)-1; got != want {
			t.Errorf("%s: %d actions are left, want %d", name, got, want)
		}
	}
}

func TestADamagedJournalIsRefused(t *testing.T) {
	text := string(sample(t))
	lines := strings.SplitAfter(text, "\n")
	for want, damaged := range map[string]string{
		"upgrade the plugin":   strings.Replace(text, "/v1", "/v2", 1),
		"in entry 2":           lines[0] + lines[1] + lines[2][:20] + "\n" + lines[3],
		"does not follow from": lines[0] + lines[2],
		"does not reverse":     strings.Replace(text, `"inverse":{"verb":"security-group.remove-rule"`, `"inverse":{"verb":"security-group.delete"`, 1),
	} {
		if _, err := parseJournal([]byte(damaged)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func FuzzParseJournal(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, text []byte) {
		journal, err := parseJournal(text)
		if err != nil {
			return
		}
		tidy, err := journal.text()
		if err == nil && len(reversalOf(t, tidy).Actions) != len(reversalOf(t, text).Actions) {
			t.Error("tidying it changes the undo")
		}
	})
}

func TestUndoSaysWhatCannotBeReversed(t *testing.T) {
	header, _, _ := strings.Cut(string(sample(t)), "\n")
	const port = `"target": {"kind": "Port", "id": "p", "name": "node"}, "params": {"id": "g"}}`
	reversal := reversalOf(t, []byte(header+`
		{"event": "begin", "number": 1, "action": {"verb": "port.remove-security-group", `+port+`, "inverse": {"verb": "port.add-security-group", `+port+`}
		{"event": "end", "number": 1, "changed": "yes"}
		{"event": "begin", "number": 2, "action": {"verb": "security-group.delete", "target": {"kind": "SecurityGroup", "id": "g", "name": "old"}}}
		{"event": "end", "number": 2, "changed": "yes"}`))
	if len(reversal.Actions) != 0 || len(reversal.Held) != 2 ||
		!strings.Contains(reversal.Held[0].Reason, "cannot be brought back") || !strings.Contains(reversal.Held[1].Reason, "SecurityGroup/old was deleted") {
		t.Errorf("%+v", reversal.Plan)
	}
}

// The first release let two applies count from the same number in one file.
func TestAnInterleavedJournalUndoesBothApplies(t *testing.T) {
	header, _, _ := strings.Cut(string(sample(t)), "\n")
	begin := func(number int, port string) string {
		rest := `-address-pair", "target": {"kind": "Port", "id": "` + port + `"}, "params": {"ip_address": "10.0.0.1"}}`
		return fmt.Sprintf(`{"event": "begin", "number": %d, "action": {"verb": "port.add%s, "inverse": {"verb": "port.remove%[2]s}`, number, rest)
	}
	end := func(number int, changed Certainty) string {
		return fmt.Sprintf(`{"event": "end", "number": %d, "changed": %q}`, number, changed)
	}
	path := filepath.Join(t.TempDir(), "journal")
	text := strings.Join([]string{
		header,
		begin(1, "a"), begin(1, "a"), end(1, no), end(1, yes), // one of the two made it
		begin(2, "b"), end(2, yes), begin(2, "c"), end(2, no), // one after the other
		begin(3, "d"), begin(3, "e"), end(3, no), end(3, yes), // either may have made its change
	}, "\n")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"edba", "dba"} {
		journal, err := ReadJournal(path)
		if err != nil {
			t.Fatal(err)
		}
		reversal, _ := journal.Reversal()
		got := ""
		for _, step := range reversal.Actions {
			got += step.Target.ID
		}
		if got != want {
			t.Errorf("it reverses %q, want %q", got, want)
		}
		if err := journal.append(Entry{Event: reversed, Number: reversal.records[reversal.Actions[0].ID].begin.Number}); err != nil {
			t.Fatal(err)
		}
		journal.Close()
	}
}
