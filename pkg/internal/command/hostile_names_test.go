package command_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/shell"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Both prefixes sort before any name, so that a rule picks the same object of several.
const (
	harmless = "0harmless0"
	hostile  = "--all $(id) `id`; a'b\"c\\ | * ~ !x #\nkubectl forged\n"
)

// outages are changes to every object of a snapshot, each of which leads to other commands.
var outages = []*strings.Replacer{
	strings.NewReplacer(),
	strings.NewReplacer(`"admin_state_up":true`, `"admin_state_up":false`),
	strings.NewReplacer(`"status":"ACTIVE"`, `"status":"SHUTOFF"`, `"status":"in-use"`, `"status":"error"`, `"weight":1`, `"weight":0`),
	strings.NewReplacer(`"status":"True"`, `"status":"Unknown"`, `"provisioning_status":"ACTIVE"`, `"provisioning_status":"ERROR"`),
	strings.NewReplacer(`"status":"True"`, `"status":"False"`, `"phase":"Running"`, `"phase":"Failed"`, `"phase":"Bound"`, `"phase":"Pending"`),
	strings.NewReplacer(`"status":"ACTIVE"`, `"status":"SOFT_DELETED"`, `"phase":"Bound"`, `"phase":"Failed"`, `"operating_status":"ONLINE"`, `"operating_status":"ERROR"`),
}

// The same outage is judged with harmless names and with hostile ones. A shell must read each printed command
// as the harmless one's arguments, with only the names changed.
func TestShellSyntaxInNamesStaysInItsArgument(t *testing.T) {
	catalog, err := policy.LoadRules(&config.Config{})
	if err != nil {
		t.Fatal(err)
	}
	judge := func(engine *policy.Engine, text, prefix string) (*snapshot.Snapshot, *policy.Result) {
		state, err := snapshot.Parse([]byte(withPrefix(text, prefix)))
		if err != nil {
			t.Fatal(err)
		}
		result, err := engine.Evaluate(t.Context(), state)
		if err != nil {
			t.Fatal(err)
		}
		return state, result
	}
	var engines [2]*policy.Engine
	for i := range engines {
		if engines[i], err = catalog.Engine(policy.Options{NoGrace: true}); err != nil {
			t.Fatal(err)
		}
	}
	withNames := map[string]bool{}
	for _, text := range brokenClusters(t) {
		for _, outage := range outages {
			_, control := judge(engines[0], outage.Replace(text), harmless)
			intended := map[string]bool{}
			for _, finding := range control.Findings {
				for _, arguments := range finding.Commands {
					intended[strings.ReplaceAll(fmt.Sprintf("%q", arguments), harmless, "NAME")] = true
				}
			}
			state, result := judge(engines[1], outage.Replace(text), hostile)
			for _, line := range printedCommands(t, state, result) {
				arguments, err := shell.Arguments(line)
				if err != nil {
					t.Fatalf("%s: %v", line, err)
				}
				if got := asIfHarmless(arguments); !intended[got] {
					t.Errorf("%s\nreads as %s, which no rule meant", line, got)
				} else if strings.Contains(got, "NAME") {
					withNames[strings.Join(arguments[:3], " ")] = true
				}
			}
		}
	}
	if len(withNames) < 8 {
		t.Errorf("only these commands had a name in them: %v", withNames)
	}
}

// asIfHarmless undoes what keeps a name from being an option. A name that was not so kept stays as it is, and matches nothing.
func asIfHarmless(arguments []string) string {
	var words []string
	isOperand := false
	for _, word := range arguments {
		option, value, isPair := strings.Cut(word, "="+hostile)
		switch {
		case word == "--" && !isOperand:
			isOperand = true
		case !isOperand && strings.HasPrefix(word, hostile):
			words = append(words, word)
		case !isOperand && isPair && regexp.MustCompile(`^-[\w-]+$`).MatchString(option):
			words = append(words, option, "NAME"+strings.ReplaceAll(value, hostile, "NAME"))
		default:
			words = append(words, strings.ReplaceAll(word, hostile, "NAME"))
		}
	}
	return fmt.Sprintf("%q", words)
}

var printedCommand = regexp.MustCompile(`(?m)^ {13,}((?:kubectl|openstack|clusterctl) (?:.* \\\n)*.*)$`)

// printedCommands returns what a user would copy from a narrow terminal.
func printedCommands(t *testing.T, state *snapshot.Snapshot, result *policy.Result) (lines []string) {
	t.Helper()
	suggested := 0
	for _, finding := range result.Findings {
		suggested += len(finding.Commands)
		for line := range strings.SplitSeq(finding.Advice, "\n") {
			isCommand := slices.ContainsFunc(finding.Commands, func(arguments []string) bool { return command.Line(arguments) == line })
			if strings.HasPrefix(line, "kubectl ") && !isCommand {
				t.Errorf("a name started a line in the advice of %s: %s", finding.Rule, line)
			}
		}
	}
	var table strings.Builder
	if err := report.New(state, result).Table(&table, report.Style{Width: 60, Wide: true}, func(policy.Finding) bool { return false }); err != nil {
		t.Fatal(err)
	}
	for _, match := range printedCommand.FindAllStringSubmatch(table.String(), -1) {
		lines = append(lines, match[1])
	}
	if len(lines) < suggested {
		t.Errorf("the table shows %d of %d commands", len(lines), suggested)
	}
	return lines
}

// tenantsText matches the fields that hold or repeat a name, and those that hold a message.
var tenantsText = regexp.MustCompile(`"(name|namespace|nodeName|persistentVolumeName|volumeName|clusterName|message|description|loadbalancer\.openstack\.org/[\w-]*(?:network|subnet|port)-id)":"([^"])`)

func withPrefix(text, prefix string) string {
	quoted, _ := json.Marshal(prefix) //nolint:errchkjson // a string always encodes
	return tenantsText.ReplaceAllString(text, `"${1}":`+strings.ReplaceAll(strings.TrimSuffix(string(quoted), `"`), "$", "$$")+"${2}")
}

// brokenClusters returns snapshots as compact JSON.
func brokenClusters(t *testing.T) (texts []string) {
	t.Helper()
	generated, _, err := synthetic.Generate(synthetic.Options{Nodes: 10, Layout: synthetic.SharedGroups, Health: synthetic.FewFaults})
	if err != nil {
		t.Fatal(err)
	}
	states := []*snapshot.Snapshot{generated}
	for _, name := range []string{"pending.json", "thief.json"} {
		text, err := os.ReadFile(filepath.Join("../../../testdata/recorded/occm-snapshots", name))
		if err != nil {
			t.Fatal(err)
		}
		state, err := snapshot.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		states = append(states, state)
	}
	for _, state := range states {
		text, err := json.Marshal(state)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	return texts
}
