package scenario

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// probeWorld has kubelets whose pods lose the IPv4 packets between alpha-2's pods and other nodes, if isCut is set.
func probeWorld(t *testing.T, isCut bool) *World {
	t.Parallel()
	return Fake(t, testcloud.Options{ProbeLetter: cutting(isCut)})
}

func cutting(isCut bool) func(node, connection string) string {
	return func(node, connection string) string {
		crosses := strings.HasPrefix(connection, "pod 10.244.") && (node == "alpha-2") != strings.HasPrefix(connection, "pod 10.244.2.")
		return map[bool]string{true: "l", false: "p"}[isCut && crosses]
	}
}

func wantOutput(t *testing.T, result Result, code int, parts ...string) Result {
	t.Helper()
	text := strings.Join(strings.Fields(result.Stdout+result.Stderr), " ")
	lacks := func(part string) bool {
		unwanted, isUnwanted := strings.CutPrefix(part, "!")
		return strings.Contains(text, unwanted) == isUnwanted
	}
	if result.Code != code || slices.ContainsFunc(append(parts, "!<undefined>"), lacks) {
		t.Fatalf("exit %d, want %d with %q:\n%s%s", result.Code, code, parts, result.Stdout, result.Stderr)
	}
	return result
}

func TestProbeResultsAreSavedComparedAndShown(t *testing.T) {
	w := probeWorld(t, false)
	wantOutput(t, w.Run("check"), 0, "kubectl openstack probe", "!probes (")
	wantOutput(t, w.Run("snapshot", "--out", "plain.json"), 0)
	wantOutput(t, w.Run("probe", "--snapshot", "plain.json"), 1, "no packet can be sent from a file")
	w.ResetLog()
	wantOutput(t, w.Run("probe", "--out", "good.json"), 0, "2: alpha-2 ok ok ok ok ok -", "No problems found.")
	if i := slices.IndexFunc(w.Writes(), func(r testcloud.Request) bool { return !strings.Contains(r.Path, "/namespaces/default/pods") }); i >= 0 {
		t.Errorf("the probe made the request %s", w.Writes()[i])
	}

	w.Configure(func(o *testcloud.Options) { o.ProbeLetter = cutting(true) })
	const finding = "the node itself drops them"
	wantOutput(t, w.Run("probe", "--rule", "routes/*", "--out", "bad.json"), 3, "1: alpha-1 ok LOST 1/2 ok", finding, "1 error")
	wantOutput(t, w.Run("check", "--snapshot", "bad.json", "-o", "markdown"), 3, "| `1: alpha-1` | ok | LOST 1/2 | ok |", finding)
	wantOutput(t, w.Run("probe", "--snapshot", "bad.json", "-o", "html"), 3, `<td class="error">LOST 1/2</td>`, finding)
	wantOutput(t, w.Run("probe", "--baseline", "bad.json"), 0, "1 known")

	wantOutput(t, w.Run("diff", "good.json", "bad.json"), 3, "no longer reaches a pod on alpha-2 over IPv4", finding)
	if fixed := wantOutput(t, w.Run("diff", "bad.json", "plain.json", "-o", "json"), 0, "no probe of the new snapshot").JSON().Objects("findings.fixed"); len(fixed) > 0 {
		t.Errorf("a snapshot without a probe fixes %v", fixed)
	}

	anonymous := wantOutput(t, w.Run("snapshot", "--snapshot", "bad.json", "--anonymize"), 0, "!alpha", "!other findings", `"probes"`)
	if err := os.WriteFile(filepath.Join(w.home, "anonymous.json"), []byte(anonymous.Stdout), 0o600); err != nil {
		t.Fatal(err)
	}
	wantOutput(t, w.Run("check", "--snapshot", "anonymous.json"), 3, finding)
}

func TestProbeResultsDoNotOutliveARepair(t *testing.T) {
	w := probeWorld(t, true)
	w.RemoveRoute("alpha", "10.244.2.0/24")
	wantOutput(t, w.Run("probe", "--out", "probed.json"), 3, "[routes/missing-route]", "This causes:", "[probes/predicted-loss]", "!lost-packets]")
	plan := wantOutput(t, w.Run("reconcile", "--snapshot", "probed.json", "-o", "json"), 3).JSON()
	if len(plan.Objects("actions")) != 1 || len(plan.Objects("held")) > 0 || plan.Text("summary.leaves") != "0" {
		t.Errorf("want the route alone, and nothing left: %v", plan)
	}
}

func TestARepairIsHeldWherePacketsPass(t *testing.T) {
	w := probeWorld(t, false)
	w.RemoveRoute("alpha", "10.244.2.0/24")
	wantOutput(t, w.Run("probe"), 3, "[probes/unexpected-pass]", "!can be repaired")
	// A second repair runs first, after which the snapshot has no probes.
	w.RemoveRoute("alpha", "fd00:244:0:3::/64")
	w.Configure(func(o *testcloud.Options) {
		o.ProbeLetter = func(node, connection string) string {
			return map[bool]string{true: "l", false: "p"}[strings.HasPrefix(connection, "pod fd00") && (node == "alpha-3") != strings.HasPrefix(connection, "pod fd00:244:0:3:")]
		}
	})
	wantOutput(t, w.Run("probe", "--out", "probed.json"), 3)
	plan := wantOutput(t, w.Run("reconcile", "--snapshot", "probed.json", "--rule", "routes/*", "-o", "json"), 3).JSON()
	if !strings.Contains(plan.Text("actions"), "fd00:244:0:3::/64") || strings.Contains(plan.Text("actions"), "10.244.2.0/24") ||
		!strings.Contains(plan.Text("held"), "probes/unexpected-pass speaks against it") {
		t.Errorf("want the IPv6 route alone, and the other held: %v", plan)
	}
}

func TestAProbeThatCannotRunIsNotChecked(t *testing.T) {
	w := probeWorld(t, false)
	wantOutput(t, w.Run("probe", "--probe-namespace", "missing"), 4, `the probe did not run on alpha-1, alpha-2, alpha-3: the pod could not be created: namespaces "missing" not found`)
	wantOutput(t, w.Run("probe", "--probe-namespace", "Not A Name"), 1, "is not the name of a namespace")
	w.Intercept(testcloud.On("/pods", 0, testcloud.Forbidden))
	wantOutput(t, w.Run("probe", "--out", "refused.json"), 4, "probes is forbidden", "docs/deploy/probe.yaml")
	wantOutput(t, w.Run("check", "--snapshot", "refused.json"), 4, "probes is forbidden")
}

func TestAServiceThatFailsIsNeverClean(t *testing.T) {
	t.Parallel()
	w := Fake(t, testcloud.Options{ProbeLetter: func(_, connection string) string {
		return map[bool]string{true: "r", false: "p"}[strings.HasSuffix(connection, " 30080")]
	}})
	type object = testcloud.Object
	put := func(version, kind string, labels, fields object) {
		fields["apiVersion"], fields["kind"] = version, kind
		fields["metadata"] = object{"namespace": "shop", "name": "till", "labels": labels, "creationTimestamp": "2020-01-01T00:00:00Z"}
		w.PutKubernetes("alpha", fields)
	}
	policy := func(direction, tier string) {
		put("networking.k8s.io/v1", "NetworkPolicy", nil, object{"spec": object{"policyTypes": []any{direction}, "podSelector": object{"matchLabels": object{"tier": tier}}}})
	}
	probe := func(code int, parts ...string) {
		t.Helper()
		wantOutput(t, w.Run("probe", "--rule", "probes", "--out", "probed.json"), code, parts...)
		wantOutput(t, w.Run("snapshot", "--snapshot", "probed.json", "--anonymize"), 0, "!shop", "!other findings")
	}
	put("v1", "Service", nil, object{"spec": object{"type": "LoadBalancer", "selector": object{"app": "till"}, "ports": []any{object{"port": 80, "nodePort": 30080}}}})
	probe(3, "it has no ready endpoint")

	put("v1", "Pod", object{"app": "till", "tier": "front"}, object{})
	put("discovery.k8s.io/v1", "EndpointSlice", object{"kubernetes.io/service-name": "till"},
		object{"addressType": "IPv4", "endpoints": []any{object{"addresses": []any{"10.244.1.7"}, "nodeName": "alpha-1"}}})
	policy("Ingress", "back")
	probe(3, "although it has ready endpoints", "targetPort")
	policy("Egress", "front")
	probe(3, "although it has ready endpoints")
	policy("Ingress", "front")
	probe(4, "a NetworkPolicy may keep the probe's pods out")

	w.Intercept(testcloud.On("/namespaces/shop/", 0, testcloud.Forbidden))
	probe(3, "cannot reach node port 30080", "!NetworkPolicy")
}

func TestAFleetIsProbed(t *testing.T) {
	w := probeWorld(t, true)
	wantOutput(t, w.Run("probe", "--contexts", "alpha,beta", "--out", "fleet"), 3, "the node itself drops them", "1: beta-1 ok ok")
	wantOutput(t, w.Run("check", "--snapshot", "fleet", "-o", "html"), 3, "LOST 1/2", "2: beta-2")
}

func TestAnOrganisationsRuleReadsProbes(t *testing.T) {
	w := probeWorld(t, true)
	const rule = `# METADATA
# title: Nothing is lost
# custom: {severity: warning, requires: [probes]}
package rules.acme.lost

findings contains {"subject": {"kind": "Node", "name": probe.from}, "message": "it lost a connection"} if {
	some probe in input.probes
	probe.status == "lost"
}`
	if err := os.WriteFile(filepath.Join(w.home, "lost.rego"), []byte(rule), 0o600); err != nil {
		t.Fatal(err)
	}
	wantOutput(t, w.Run("check", "--policy", "lost.rego"), 0)
	wantOutput(t, w.Run("probe", "--policy", "lost.rego"), 3, "[acme/lost]")
}
