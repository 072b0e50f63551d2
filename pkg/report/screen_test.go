package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func TestTheCausesAndTheNextCommandStayOnASmallScreen(t *testing.T) {
	for _, causes := range []int{1, 3, 8, 40} {
		for advice, next := range map[string]string{
			"":                                  "  kubectl openstack reconcile --context a",
			"Start it:\nopenstack server start": "openstack server start",
			strings.Repeat("Think hard. ", 90):  "  kubectl openstack describe node/root-0 --context a",
		} {
			result := &policy.Result{}
			for i := range causes {
				name := fmt.Sprint("root-", i)
				root := policy.Finding{
					Rule: fmt.Sprint("a/rule-", i), Severity: policy.Error, Fingerprint: name, Cause: name, Advice: advice,
					Subject: snapshot.Ref{Kind: "Node", Name: name}, Message: strings.Repeat("it is broken ", 30),
				}
				effect := root
				effect.Fingerprint, effect.CausedBy, effect.Subject.Name = "effect-"+name, []string{name}, "effect"
				if advice == "" {
					root.Actions = []verbs.Action{{Verb: "port.enable"}}
				}
				result.Findings = append(result.Findings, root, effect)
			}
			result.Notices = []string{strings.Repeat("Take note. ", 150)}
			var out strings.Builder
			fixes := func(policy.Finding) bool { return true }
			if err := New(&snapshot.Snapshot{}, result).Table(&out, Style{Width: 80, Height: 24}, fixes, "--context", "a"); err != nil {
				t.Fatal(err)
			}
			lines := strings.Split(out.String(), "\n")
			screen := strings.Join(lines[max(len(lines)-24, 0):], "\n")
			wanted := []string{"in brief", next, "Node/root-0: it is broken", fmt.Sprintf("Node/root-%d:", min(causes, 8)-1)}
			for _, want := range wanted {
				if !strings.Contains(screen, want) {
					t.Errorf("with %d causes, the screen lacks %q:\n%s", causes, want, screen)
				}
			}
		}
	}
}
