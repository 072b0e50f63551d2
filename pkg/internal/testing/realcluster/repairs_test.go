//go:build e2e

package realcluster

import (
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
)

func TestAHealthyClusterIsQuiet(t *testing.T) {
	w, requests := scenario.Lab(t), podRequests(t)
	for _, pod := range podsOf(t, "app=web", 0) {
		requests = append(requests, flow{pod, "10.96.0.10", 53, 1})
	}
	awaitAllPass(t, requests)
	wantExit(t, 0, w.Run("check", "--grace", "0s", "--fail-on", "info"))
}

func TestRepairsRestoreRealRequests(t *testing.T) {
	for _, fault := range []struct {
		name, rule, lostRange string
		make                  func(*scenario.World)
	}{
		{"route", "routes/missing-route", "10.244.2.", func(w *scenario.World) { w.RemoveRoute("alpha", "10.244.2.0/24") }},
		{"pair", "routes/missing-address-pair", "fd00:244:0:3:", func(w *scenario.World) { w.RemovePair("alpha-3", "fd00:244:0:3::/64") }},
		{"rule", "connectivity/pod-traffic", "10.244.", func(w *scenario.World) {
			w.RemoveRules("alpha-nodes", object{"remote_ip_prefix": "10.244.0.0/16"})
		}},
	} {
		t.Run(fault.name, func(t *testing.T) {
			w, requests := scenario.Lab(t), podRequests(t)
			awaitAllPass(t, requests)
			fault.make(w)
			awaitFailures(t, "requests to fail", requests, touches(fault.lostRange))
			wantCauses(t, w.Run("check", "-o", "json"), fault.rule)
			wantExit(t, 0, w.Run("reconcile", "--apply"))
			awaitAllPass(t, requests)
		})
	}
}
