package synthetic_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

var catalog = sync.OnceValues(func() (*policy.Catalog, error) { return policy.Load(&config.Config{}) })

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func generate(t *testing.T, options synthetic.Options) (*snapshot.Snapshot, []synthetic.Fault) {
	t.Helper()
	state, faults, err := synthetic.Generate(options)
	if err != nil {
		t.Fatal(err)
	}
	return state, faults
}

func check(t *testing.T, options synthetic.Options) (*policy.Result, []synthetic.Fault) {
	t.Helper()
	state, faults := generate(t, options)
	engine := must(must(catalog()).Engine(policy.Options{NoGrace: true}))
	result := must(engine.Evaluate(t.Context(), must(snapshot.Parse(must(json.Marshal(state))))))
	if len(result.Skipped) > 0 {
		t.Errorf("%s: skipped %v", options, result.Skipped)
	}
	return result, faults
}

func TestHealthyClusterGivesEveryRuleWorkAndNoFinding(t *testing.T) {
	for _, layout := range synthetic.Layouts {
		result, _ := check(t, synthetic.Options{Nodes: 20, Layout: layout, Health: synthetic.Healthy})
		for _, finding := range result.Findings {
			t.Errorf("%s: %s %s: %s", layout, finding.Rule, finding.Subject, finding.Message)
		}
		// These need --add-nodes, a cluster that is down, --csi-cluster-id, and a probe.
		want := []string{"capacity/add-nodes", "clusters/unreachable", "leftovers/volume", "probes/lost-packets", "probes/predicted-loss", "probes/unexpected-pass"}
		if !slices.Equal(result.NotApplicable, want) {
			t.Errorf("%s: %v did not apply, want %v", layout, result.NotApplicable, want)
		}
	}
}

func TestFaultsAreFound(t *testing.T) {
	cases := []synthetic.Options{
		{Nodes: 800, Layout: synthetic.SharedGroups, Health: synthetic.FewFaults},
		{Nodes: 20, Layout: synthetic.SharedGroups, Health: synthetic.AllUnrouted},
	}
	for _, layout := range synthetic.Layouts {
		cases = append(cases, synthetic.Options{Nodes: 20, Layout: layout, Health: synthetic.AllBlocked})
	}
	for _, options := range cases {
		result, faults := check(t, options)
		if len(faults) < 16 {
			t.Errorf("%s has only %d faults", options, len(faults))
		}
		for _, fault := range faults {
			if !slices.ContainsFunc(result.Findings, func(finding policy.Finding) bool {
				return finding.Rule == fault.Rule && strings.Contains(finding.Subject.Name+finding.Message, fault.Name)
			}) {
				t.Errorf("%s: no finding of %s names %s", options, fault.Rule, fault.Name)
			}
		}
	}
}

func TestSeedDecidesTheSnapshot(t *testing.T) {
	document := func(seed uint64) []byte {
		state, _ := generate(t, synthetic.Options{Nodes: 10, Layout: synthetic.GroupPerNode, Health: synthetic.FewFaults, Seed: seed})
		return must(json.Marshal(state))
	}
	if first := document(1); !bytes.Equal(first, document(1)) || bytes.Equal(first, document(2)) {
		t.Error("equal seeds must give equal snapshots, and others must not")
	}
}
