package scenario

import (
	"flag"
	"slices"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

var recordTo = flag.String("record", "", "the file to record the demo snapshot in")

// The demo is a state that the real cloud controller made, without a route, a pair and a rule. Its Services show the route as a symptom.
func demoWorld(t *testing.T) *World {
	w := Fake(t, testcloud.Options{Recorded: "occm-healthy"})
	if result := w.Run("reconcile", "--rule", "loadbalancers/untagged", "--apply"); result.Code != 0 {
		t.Fatalf("tagging: %+v", result)
	}
	w.RemoveRoute("alpha", "10.244.2.0/24")
	w.RemovePair("alpha-3", "fd00:244:0:3::/64")
	w.RemoveRules("alpha-nodes", object{"remote_ip_prefix": "fd00:244::/56"})
	return w
}

func TestTheDemoIsRepairedWholly(t *testing.T) {
	w := demoWorld(t)
	if *recordTo != "" {
		if result := w.Run("snapshot", "--out", *recordTo); result.Code != 0 {
			t.Fatalf("snapshot: %+v", result)
		}
		return
	}
	findings := func(args ...string) []string {
		return alarms(w.Run(append(args, "-o", "json")...).JSON(), "error", "warning", "info")
	}
	if got, want := findings("check", "--demo"), findings("check"); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("--demo gives %q and its cloud %q; run make record-demo", got, want)
	}
	if result := w.Run("reconcile", "--apply"); result.Code != 0 {
		t.Errorf("the repair: %+v", result)
	}
	if left := findings("check", "--grace", "0s"); len(left) > 0 {
		t.Errorf("the repair leaves %q", left)
	}
}
