//go:build e2e

package scenario

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	printed "github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

type comparedFinding struct {
	Rule, Message string
	Advice        printed.Advice
	Commands      [][]string
	Subject       struct{ Kind, Namespace, Name, ID string }
	Evidence      any
	Actions       []struct {
		Verb           string
		Target, Params any
	}
}

// plainAdvice gives the sentences, and the first words of each command, since only check adds the flags of the run.
func plainAdvice(finding comparedFinding) (sentences printed.Advice, starts [][]string) {
	text, commands := printed.Run{}.Advise(finding.Advice)
	for _, arguments := range append(commands, finding.Commands...) {
		text, starts = strings.Replace(text, printed.Line(arguments), "", 1), append(starts, arguments[:3])
	}
	return printed.Advice{{Text: text}}, starts
}

func findingLines(t *testing.T, findings []comparedFinding) []string {
	t.Helper()
	var lines []string
	for _, finding := range findings {
		finding.Rule = strings.ReplaceAll(finding.Rule, "_", "-")
		finding.Advice, finding.Commands = plainAdvice(finding)
		if finding.Evidence == nil {
			finding.Evidence = map[string]any{}
		}
		if len(finding.Actions) == 0 {
			finding.Actions = nil
		}
		for i, action := range finding.Actions {
			if params, _ := action.Params.(map[string]any); len(params) == 0 {
				finding.Actions[i].Params = nil
			}
		}
		line, err := json.Marshal(finding)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, string(line))
	}
	slices.Sort(lines)
	return lines
}

func TestStockOPAGivesTheSameFindings(t *testing.T) {
	const query = `[object.union(f, {"rule": concat("/", [c, n])}) | some c, n; some f in data.rules[c][n].findings]`
	for _, recorded := range []string{"", "occm-stolen", "occm-stolen-deleted"} {
		world := Fake(t, testcloud.Options{Recorded: recorded})
		file, source := filepath.Join(t.TempDir(), "snapshot.json"), []string{"snapshot"}
		if recorded == "" {
			source = append(source, "--demo")
		}
		if err := os.WriteFile(file, []byte(world.Run(source...).Stdout), 0o600); err != nil {
			t.Fatal(err)
		}

		var ours struct{ Findings []comparedFinding }
		checked := world.Run("check", "--snapshot", file, "-o", "json")
		if err := json.Unmarshal([]byte(checked.Stdout), &ours); err != nil || len(ours.Findings) == 0 {
			t.Fatalf("%q: %v: %+v", recorded, err, checked)
		}
		var stock []comparedFinding
		output, err := exec.CommandContext(t.Context(), "opa", "eval", "--format=raw", "--strict-builtin-errors",
			"--data", "../../../../policies", "--input", file, query).CombinedOutput()
		if err != nil || json.Unmarshal(output, &stock) != nil {
			t.Fatalf("%q: opa: %v: %s", recorded, err, output)
		}
		if diff := cmp.Diff(findingLines(t, stock), findingLines(t, ours.Findings)); diff != "" {
			t.Errorf("%q (-opa +check):\n%s", recorded, diff)
		}
	}
}
