package policy_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func (files tree) pack(t *testing.T) string {
	t.Helper()
	var packed bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	archive := tar.NewWriter(zipped)
	for name, text := range files {
		if err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(text)), Mode: 0o600}); err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(archive, text)
	}
	_, _ = archive.Close(), zipped.Close()
	return packed.String()
}

const freeze = "package guards.freeze\nvetoes contains {\"action\": a.id, \"reason\": data.acme.reason} if some a in input.plan.actions\n"

func TestPoliciesPastALimitAreRefused(t *testing.T) {
	padding, large := strings.Repeat(" ", 15<<20), tree{}
	for i := range 5 {
		large[fmt.Sprint(i, "/data.json")] = padding
	}
	longList := "[" + strings.Repeat("1234567,", 1_000_000) + "1]"
	for name, c := range map[string]struct {
		files tree
		want  string
	}{
		"unpacked size":        {tree{"p": large.pack(t)}, "64 MiB"},
		"Rego":                 {tree{"p/a.rego": "package a" + padding[:2<<20]}, "2 MiB of Rego"},
		"Rego in a bundle":     {tree{"p": tree{"a.rego": padding}.pack(t)}, "2 MiB of Rego"},
		"values":               {tree{"p/a/data.json": longList}, "1000000 keys and values"},
		"values in a bundle":   {tree{"p": tree{"a/data.json": longList}.pack(t)}, "1000000 keys and values"},
		"a cut bundle":         {tree{"p": tree{"a.rego": freeze}.pack(t)[:60]}, "damaged"},
		"a long line":          {tree{"p/a.rego": "package a\nx := )" + strings.Repeat("x", 500_000)}, "a.rego:2"},
		"a line in a bundle":   {tree{"p": tree{"a.rego": "package a\nx := )" + strings.Repeat("x", 500_000)}.pack(t)}, "a.rego:2"},
		"capitals in a bundle": {tree{"p": tree{"a.rego": "package a", "Freeze.REGO": freeze}.pack(t)}, "rename the file to freeze.rego"},
		"named like a test":    {tree{"p/a.rego": "package a", "p/freeze_test.rego": freeze}, "would never run"},
	} {
		_, err := load(t, "", c.files)
		if err == nil || !strings.Contains(err.Error(), c.want) || len(err.Error()) > 2000 {
			t.Errorf("%s: the error lacks %q, or is long: %.3000v", name, c.want, err)
		}
	}

	huge := filepath.Join(tree{"huge": ""}.write(t), "huge")
	if err := os.Truncate(huge, 3<<30); err != nil {
		t.Fatal(err)
	}
	_, err := policy.Load(nil, huge)
	wantError(t, err, "64 MiB")
}

func TestNoFileNameHidesAGuard(t *testing.T) {
	catalog, err := load(t, "", tree{
		"p/Freeze.REGO": freeze, "p/acme/DATA.YAML": "reason: frozen",
		"p/other.rego.txt": "", "p/.hidden.rego": "", "p/._Freeze.REGO": "", "p/.Freeze.REGO.swp": "", "p/Freeze.REGO~": "",
	})
	if err != nil {
		t.Fatal(err)
	}
	if warnings := catalog.Warnings(); len(warnings) != 2 || !strings.Contains(warnings[0], ".hidden.rego is not loaded") || !strings.Contains(warnings[1], "other.rego.txt") {
		t.Errorf("warnings: %q", warnings)
	}
	e, err := catalog.Engine(policy.Options{})
	if err != nil {
		t.Fatal(err)
	}
	reasons, err := e.Vetoes(t.Context(), twoPorts(), map[string]verbs.Action{"a": {Verb: "port.enable", Target: snapshot.Ref{Kind: "Port", ID: "1"}}})
	if err != nil || !strings.Contains(reasons["a"], "frozen") {
		t.Errorf("%v, %v", reasons, err)
	}
}

func TestARuleThatTakesTooMuchMemoryIsSkippedAndTheOthersRun(t *testing.T) {
	result := evaluate(t, engine(t, "", tree{
		"p/a.rego": rule("a", "text := sprintf(\"%01000000d\", [1])\n"+`findings contains 1 if count([concat("", [text, $"{n}"]) | some n in numbers.range(1, 9000)]) == 0`),
		"p/b.rego": rule("b", everyPort),
	}, "acme"), twoPorts())
	if len(result.Skipped) != 1 || !strings.Contains(result.Skipped[0].Reason, "MB of memory") || len(result.Findings) != 2 {
		t.Errorf("%+v", result)
	}
}

func TestManyDocumentsShareTheMemoryOfTheirRule(t *testing.T) {
	body, names := "text := sprintf(\"%01000000d\", [1])\n", ""
	for i := range 40 {
		body += fmt.Sprintf("d%d := [concat(\"\", [text, $\"{n}\"]) | some n in numbers.range(1, 50)]\n", i)
		names += fmt.Sprintf("count(d%d), ", i)
	}
	result := evaluate(t, engine(t, "", tree{"p/a.rego": rule("a", body+"findings contains 1 if sum(["+names+"]) == 0")}, "acme"), twoPorts())
	if len(result.Skipped) != 1 || !strings.Contains(result.Skipped[0].Reason, "MB of memory") {
		t.Errorf("%+v", result)
	}
}

func TestARuleIsNotBlamedForTheMemoryOfAnotherCluster(t *testing.T) {
	const slow = `findings contains {"subject": {"kind": "Port", "id": "1"}, "message": "m"} if count([1 | r := numbers.range(1, 600); some a in r; some b in r; a == b]) > 0`
	e := engine(t, "ruleTimeout: 10m", tree{"p/a.rego": rule("a", slow)}, "acme")
	// The heap grows by twice the limit while the rule runs. Nothing touches this memory, so the test takes little.
	runtime.GC()
	other := make(chan []byte)
	time.AfterFunc(50*time.Millisecond, func() { other <- make([]byte, 600<<20) })
	result := evaluate(t, e, twoPorts())
	if <-other; len(result.Skipped) > 0 || len(result.Findings) != 1 {
		t.Errorf("%+v", result)
	}
}

// No one document of the first rule reaches the limit, and the second rule shares one of them.
func TestTheTimeLimitIsForAWholeRule(t *testing.T) {
	shared, names := "package acme\nwork(n) := count([1 | r := numbers.range(n, n + 150); some a in r; some b in r; a == b])\n", ""
	for i := range 1000 {
		shared += fmt.Sprintf("d%d := work(%[1]d)\n", i)
		names += fmt.Sprintf("data.acme.d%d, ", i)
	}
	e := engine(t, "ruleTimeout: 2s", tree{
		"p/acme.rego": shared, "p/a.rego": rule("a", "findings contains 1 if sum(["+names+"]) == 0"),
		"p/b.rego": rule("b", "findings contains 1 if data.acme.d999 == 0"),
	}, "acme")
	if result := evaluate(t, e, twoPorts()); len(result.Skipped) != 1 || !strings.Contains(result.Skipped[0].Reason, "did not finish in 2s") || len(result.Checked) != 1 {
		t.Errorf("%+v", result)
	}
}

func TestOneKeyOfAnEndlessPartialRuleIsLookedUp(t *testing.T) {
	result := evaluate(t, engine(t, "ruleTimeout: 4s", tree{"p/a.rego": rule("a", `
work[n] := count([1 | r := numbers.range(n, n + 60); some a in r; some b in r; a == b]) if some n in numbers.range(1, 30000)
findings contains {"subject": {"kind": "Port", "id": "1"}, "message": "m"} if work[7] == 61`)}, "acme"), twoPorts())
	if len(result.Skipped) > 0 || len(result.Findings) != 1 {
		t.Errorf("%+v", result)
	}
}

func TestTestsEndWithTheirContext(t *testing.T) {
	dir := tree{"a_test.rego": "package a_test\ntest_it if { r := numbers.range(1, 9999); some a in r; some b in r; some c in r; a + b + c == 0 }"}.write(t)
	ctx, cancel := context.WithTimeoutCause(t.Context(), 300*time.Millisecond, os.ErrDeadlineExceeded)
	defer cancel()
	wantError(t, policy.Test(ctx, io.Discard, nil, false, dir), os.ErrDeadlineExceeded.Error())
}
