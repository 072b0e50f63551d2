package pipeline_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

func TestAMembersResultDoesNotDependOnTheMemberBeforeIt(t *testing.T) {
	// With one core there is one worker, so each member follows another.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	folder := t.TempDir()
	for i, path := range storedSnapshots() {
		state, err := pipeline.ReadSnapshot(path)
		if err != nil {
			t.Fatal(err)
		}
		name := fmt.Sprint("cluster-", i)
		state.Cluster.Context, state.Cluster.UID = name, name
		text, _ := json.Marshal(state)
		if err := os.WriteFile(filepath.Join(folder, name+".json"), text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cfg := &config.Config{Contexts: map[string]config.Cluster{"cluster-1": {Firewall: "iptables_hybrid"}}}
	runner := pipeline.NewRunner(pipeline.Options{RulesOnly: true, Config: cfg})
	members, err := runner.Members(t.Context(), pipeline.Fleet{Folder: folder})
	if err != nil {
		t.Fatal(err)
	}
	check := func(shares bool) (results []string, engines map[**policy.Rule]bool) {
		results, engines = make([]string, len(members)), map[**policy.Rule]bool{}
		if err := runner.ForEach(t.Context(), members, pipeline.Request{SharesEngines: shares}, func(i int, s *pipeline.Session, err error) {
			var result *policy.Result
			if err == nil {
				// Copies of one engine share its list of rules.
				engines[&s.Engine.Rules()[0]] = true
				result, err = s.Check(t.Context())
			}
			if err != nil {
				t.Errorf("%s: %v", members[i].Name, err)
			}
			text, _ := json.Marshal(result)
			results[i] = string(text)
		}); err != nil {
			t.Fatal(err)
		}
		return results, engines
	}
	alone, _ := check(false)
	shared, engines := check(true)
	if len(engines) > 3 {
		t.Errorf("%d members took %d engines", len(members), len(engines))
	}
	for i, member := range members {
		if shared[i] != alone[i] {
			t.Errorf("after another member, %s gives\n%s\nand alone\n%s", member.Name, shared[i], alone[i])
		}
		if strings.Contains(shared[i], "iptables_hybrid") != (member.Name == "cluster-1") {
			t.Errorf("only cluster-1 has a firewall in the config, and %s gives\n%s", member.Name, shared[i])
		}
	}
}
