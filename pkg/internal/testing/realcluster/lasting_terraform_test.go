//go:build e2e

package realcluster

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
)

// handOver is the command that the note about the plugin's group advises, and wants no other finding.
func handOver(t *testing.T, check scenario.Result) []string {
	t.Helper()
	findings := slices.DeleteFunc(wantExit(t, 0, check).JSON().Objects("findings"), func(o object) bool { return o["rule"] == "loadbalancers/untagged" })
	if len(findings) != 1 || findings[0]["rule"] != "leftovers/repair-group" {
		t.Fatalf("want only the note about the plugin's group:\n%s", check.Stdout)
	}
	return findings[0].Texts("commands.0")[2:]
}

func wantNoOwnGroup(t *testing.T, w *scenario.World) {
	t.Helper()
	if groups := (object{"all": w.List("network/security-groups")}).Text("all"); strings.Contains(groups, "Made by kubectl-openstack") {
		t.Errorf("the plugin's group is still there: %s", groups)
	}
}

func TestTerraformTakesOverWithNoLostPacket(t *testing.T) {
	approveServingRequests(t)
	w, requests := scenario.Lab(t), podRequests(t)
	tofu := scenario.NewTofu(t, w)
	plugin := func(args ...string) scenario.Result {
		return w.Run(append(args, "--grace", "0s", "--cluster-cidr", "10.244.0.0/16,fd00:244::/56")...)
	}
	apply := func(file string, resources int, printed scenario.Result) {
		t.Helper()
		if strings.Count(printed.Stdout, "\nresource ") != resources {
			t.Fatalf("want %d resources:\n%s%s", resources, printed.Stdout, printed.Stderr)
		}
		tofu.Write(file, printed.Stdout)
		tofu.Run("apply", "-auto-approve")
	}

	// The code alone repairs two routes and a rule.
	w.RemoveRoute("alpha", "10.244.2.0/24")
	w.RemoveRoute("alpha", "fd00:244:0:3::/64")
	w.RemoveRules("alpha-nodes", object{"remote_ip_prefix": "fd00:244::/56"})
	awaitFailures(t, "requests to fail", requests, func(f flow) bool { return touches("10.244.2.")(f) || touches("fd00:")(f) })
	apply("first.tf", 3, wantExit(t, 3, plugin("reconcile", "-o", "terraform")))
	wantExit(t, 0, plugin("check", "--fail-on", "info"))
	awaitAllPass(t, requests)

	// Two more rules are repaired first, and printed afterwards. A query over UDP is sent once, so it shows a single lost packet.
	dns := podsOf(t, "k8s-app=kube-dns", 0)[0]
	for _, pod := range podsOf(t, "app=web", 0) {
		if pod.host != dns.host {
			requests = append(requests, flow{pod, dns.address, 53, 1})
		}
	}
	w.RemoveRules("alpha-nodes", object{"remote_ip_prefix": "10.244.0.0/16"})
	w.RemoveRules("alpha-nodes", object{"remote_ip_prefix": "fd00:1::/64"})
	awaitFailures(t, "requests to fail", requests, touches("10.244."))
	wantExit(t, 0, plugin("reconcile", "--apply"))
	wantExit(t, 0, plugin("check", "--fail-on", "info"))
	awaitAllPass(t, requests)
	apply("second.tf", 2, wantExit(t, 0, plugin("reconcile", "-o", "terraform")))
	removal := handOver(t, plugin("check", "-o", "json"))
	wantNoLoss(t, requests, func() scenario.Result { return w.Run(removal...) })
	wantNoOwnGroup(t, w)
	wantExit(t, 0, plugin("check", "--fail-on", "info"))

	// A group that another port has too takes no rule.
	w.Create("port", object{"name": "stranger", "network_id": "{network:alpha}", "security_groups": []string{"{group:beta-nodes}"}})
	w.RemoveRules("beta-nodes", object{"remote_ip_prefix": "10.245.0.0/16"})
	beta := []string{"--context", "beta", "--cluster-cidr", "10.245.0.0/16", "--rule", "connectivity"}
	printed := wantExit(t, 3, w.Run(append([]string{"reconcile", "-o", "terraform"}, beta...)...))
	apply("third.tf", 2, printed)
	for _, port := range []string{"beta-1", "beta-2"} {
		w.AttachGroup(port, regexp.MustCompile(`node-traffic-\w+`).FindString(printed.Stdout))
	}
	wantExit(t, 0, w.Run(append([]string{"check", "--fail-on", "info"}, beta...)...))
	tofu.Run("plan", "-detailed-exitcode")
}

// wantNoLoss sends each flow ten times a second, from before a command starts until OVN has had time to follow it.
func wantNoLoss(t *testing.T, requests []flow, command func() scenario.Result) {
	t.Helper()
	flows := slices.Clone(requests)
	for i := range flows {
		if flows[i].port == 53 {
			flows[i].attempts = 50
		}
	}
	done := make(chan scenario.Result, 1)
	time.AfterFunc(2*time.Second, func() { done <- command() })
	sent := 0
	for ended := false; !ended; {
		ended = len(done) > 0
		for i, lost := range send(t, 30*time.Second, flows) {
			if sent += flows[i].attempts; lost > 0 {
				t.Errorf("%s: %d of %d got no answer", flows[i], lost, flows[i].attempts)
			}
		}
	}
	t.Logf("%d requests during the hand-over:\n%s", sent, wantExit(t, 0, <-done).Stdout)
}
