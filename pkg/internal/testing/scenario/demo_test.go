//go:build e2e

package scenario

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

var recordTo = flag.String("record", "", "the file to record the demo snapshot in")

// The demo snapshot is cluster alpha with a node whose port is disabled, and without a route, a pair and a rule.
func TestLabDemoRecording(t *testing.T) {
	w, file := Lab(t), filepath.Join(t.TempDir(), "demo.json")
	w.RemoveRoute("alpha", "10.244.2.0/24")
	w.RemovePair("alpha-3", "10.244.3.0/24")
	w.RemoveRules(nodeGroup, object{"remote_ip_prefix": "fd00:244::/56"})
	w.Update("port", "alpha-3", object{"admin_state_up": false})
	// The lab has no kubelets, so the test writes what the node controller would.
	w.Apply("alpha", object{"apiVersion": "v1", "kind": "Node", "metadata": object{"name": "alpha-3"}, "status": object{"conditions": []object{{
		"type": "Ready", "status": "Unknown", "reason": "NodeStatusUnknown", "message": "Kubelet stopped posting node status.",
		"lastTransitionTime": time.Now().Add(-40 * time.Minute).UTC().Format(time.RFC3339),
	}}}})
	if result := w.Run("snapshot", "--out", file); result.Code != 0 {
		t.Fatalf("snapshot: exit %d\n%s", result.Code, result.Stderr)
	}
	// On a new lab, the Node that is not ready would count as joining.
	recorded, demo := w.Run("check", "--snapshot", file, "--grace", "0s", "-o", "json"), w.Run("check", "--demo", "-o", "json")
	if *recordTo != "" {
		if got := w.Run("check", "--snapshot", file, "-o", "json"); !slices.Equal(alarms(got.JSON(), "error"), alarms(recorded.JSON(), "error")) {
			t.Fatal("the lab is younger than the grace period; record the demo when the lab is 15 minutes old")
		}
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
