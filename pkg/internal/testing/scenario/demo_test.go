//go:build e2e

package scenario

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

var recordTo = flag.String("record", "", "the file to record the demo snapshot in")

// The demo snapshot is cluster alpha without a route, a pair and a rule. The Node that lacks the route shows that as a symptom.
func TestLabDemoRecording(t *testing.T) {
	w, file := Lab(t), filepath.Join(t.TempDir(), "demo.json")
	w.RemoveRoute("alpha", "10.244.2.0/24")
	w.RemovePair("alpha-3", "10.244.3.0/24")
	w.RemoveRules(nodeGroup, object{"remote_ip_prefix": "fd00:244::/56"})
	// The lab runs no route controller, so the test writes the condition that the controller sets while a route is missing.
	w.Apply("alpha", object{"apiVersion": "v1", "kind": "Node", "metadata": object{"name": "alpha-2"}, "status": object{"conditions": []object{
		{"type": "Ready", "status": "True"},
		{
			"type": "NetworkUnavailable", "status": "True", "reason": "NoRouteCreated", "message": "RouteController failed to create a route",
			"lastTransitionTime": "2026-12-25T09:00:00Z",
		},
	}}})
	if result := w.Run("snapshot", "--out", file); result.Code != 0 {
		t.Fatalf("snapshot: exit %d\n%s", result.Code, result.Stderr)
	}
	recorded, demo := w.Run("check", "--snapshot", file, "-o", "json"), w.Run("check", "--demo", "-o", "json")
	if *recordTo != "" && recorded.Code == 3 {
		data, err := os.ReadFile(file)
		if err == nil {
			err = os.WriteFile(*recordTo, data, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
		return
	}
	if got, want := alarms(demo.JSON(), "error"), alarms(recorded.JSON(), "error"); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("--demo gives %q and the lab %q; run make record-demo", got, want)
	}
}
