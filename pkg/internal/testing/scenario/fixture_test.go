package scenario

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// lib.fixture leaves keys out, but must not show a rule a key, null or type that no reply has. The lab checks the fake in turn.
func TestTheFixtureHasOnlyWhatRepliesHave(t *testing.T) {
	t.Parallel()
	possible := map[string]bool{
		// The collector adds these.
		"members.pool_id is a string": true, "network_extensions.id is a string": true,
	}
	w := Fake(t, testcloud.Options{})
	for label, specimen := range collectSpecimens(w) {
		list, _, _ := strings.Cut(label, ":")
		shapeOf(list, specimen, possible)
	}
	shapeOf("external_networks", w.Find("network", "public"), possible)
	shapeOf("network_extensions", w.List("network/extensions")[0], possible)

	results, err := rego.New(
		rego.Load([]string{filepath.Join(testcloud.Root, "policies", "lib", "fixture")}, nil),
		rego.Query(`json.marshal([snapshot.openstack | data.lib.fixture[_] = snapshot])`),
	).Eval(t.Context())
	if err != nil || len(results) != 1 {
		t.Fatal(results, err)
	}
	found := map[string]bool{}
	for _, lists := range decode([]byte(`{"all": ` + results[0].Expressions[0].Value.(string) + `}`)).Objects("all") {
		for list := range lists {
			for _, item := range lists.Objects(list) {
				shapeOf(list, item, found)
			}
		}
	}
	if !found["pools.id is a string"] || !found["volumes.id is a string"] {
		t.Error("this test no longer sees the fixture's snapshots")
	}
	for _, entry := range slices.Sorted(maps.Keys(found)) {
		// Below these, the keys are the user's own.
		if !possible[entry] && !strings.Contains(entry, ".metadata.") && !strings.Contains(entry, ".addresses.") {
			t.Errorf("in lib.fixture, but in no reply: %s", entry)
		}
	}
}
