package command_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/shell"
)

func TestARunCompletesEachProgram(t *testing.T) {
	kubeconfig, alpha := command.Option("--kubeconfig", "my file"), command.Option("--context", "alpha")
	run := command.Run{
		Cluster:    []command.Argument{alpha},
		Management: []command.Argument{kubeconfig, command.Option("--context", "hub")},
		Cloud:      []command.Argument{command.Option("--os-cloud", "lab")},
		Plugin:     []command.Argument{command.Option("--config", "c.yaml"), command.Option("--cluster-name", "a"), alpha},
	}
	for given, want := range map[string]string{
		`["kubectl", "describe", "pod", ["-n", "shop"], "--", "web; reboot"]`: `kubectl describe pod -n shop 'web; reboot' --context alpha`,
		`["kubectl", "delete", "node", "--", "--all"]`:                        `kubectl delete node --context alpha -- --all`,
		`["kubectl", "get", "pod", ["-n", "--"], "--", "--management"]`:       `kubectl get pod -n=-- --context alpha -- --management`,
		`["kubectl", "get", "machines", "--management"]`:                      `kubectl get machines --kubeconfig 'my file' --context hub`,
		`["clusterctl", "describe", "cluster", "--", "a"]`:                    `clusterctl describe cluster a --kubeconfig 'my file' --kubeconfig-context hub`,
		`["openstack", "subnet", "list", ["--network", "--debug"]]`:           `openstack subnet list --network=--debug --os-cloud lab`,
		`["openstack", "quota", "set", ["--ports", 20]]`:                      `openstack quota set --ports 20 --os-cloud lab`,
		`["kubectl", "openstack", "check"]`:                                   `kubectl openstack check --config c.yaml --cluster-name a --context alpha`,
		`["kubectl", "openstack", "check", ["--context", "beta"]]`:            `kubectl openstack check --context beta --config c.yaml`,
		`["kubectl", "openstack", "check", ["--context", "alpha"]]`:           `kubectl openstack check --context alpha --config c.yaml --cluster-name a`,
		`["helm", "list"]`: `helm list`,
	} {
		var c command.Command
		if err := json.Unmarshal([]byte(given), &c); err != nil {
			t.Fatalf("%s: %v", given, err)
		}
		if got := run.Line(c); got != want {
			t.Errorf("%s\ngives %s\n want %s", given, got, want)
		}
	}
}

func TestOnlyAListOfArgumentsIsACommand(t *testing.T) {
	for _, given := range []string{
		`"kubectl get nodes"`, `[]`, `["kubectl", null]`, `["kubectl", {}]`, `["kubectl", ["get", "nodes"]]`, `["kubectl", ["-n", null]]`, `["kubectl", "--", ["-n", "a"]]`,
	} {
		var c command.Command
		if err := json.Unmarshal([]byte(given), &c); err == nil || !strings.Contains(err.Error(), "a list of arguments") {
			t.Errorf("%s: %v", given, err)
		}
	}
}

func TestAShellReadsBackAnyArgumentsAtAnyWidth(t *testing.T) {
	pieces := strings.Split("a|web|0|7| |  |'|\"|\\|$(id)|`id`|$HOME|;|&&|>|<|*|?|~|#|!|{a,b}|[a]|=|%|\n|\r|\t|\x1b[2J|\u202e|\u00a0|é|\xff|-", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		want := []string{"kubectl"}
		for range random.IntN(6) {
			word := ""
			for range random.IntN(5) {
				word += pieces[random.IntN(len(pieces))]
			}
			want = append(want, word)
		}
		line := command.Line(want)
		if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Fatalf("%q cannot be printed", line)
		}
		for _, text := range []string{line, strings.Join(command.Wrap(line, random.IntN(60)), "\n    ")} {
			if got, err := shell.Arguments(text); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%s\nreads as %q (%v), not as %q", text, got, err, want)
			}
		}
	}
}
