//go:build e2e

package realcluster

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

const probeNamespace = "kubectl-openstack-probe"

// onHost runs a command on a node now, and another when the test ends.
func onHost(t *testing.T, node, command, undo string) {
	t.Helper()
	t.Cleanup(func() { run(t, lab, "host", "exec", node, "sh", "-c", undo) })
	run(t, lab, "host", "exec", node, "sh", "-c", command)
}

// firewall gives a node's own firewall one rule, ahead of kube-proxy's.
func firewall(t *testing.T, node, hook, rule string) {
	t.Helper()
	onHost(t, node, fmt.Sprintf("nft 'add table inet fault; add chain inet fault c { type filter hook %s priority raw; }; add rule inet fault c %s'", hook, rule),
		"nft delete table inet fault")
}

// probe gives the errors and warnings of a run that must leave no pod, each as "RULE SUBJECT: MESSAGE". An effect starts with "effect".
func probe(t *testing.T, w *scenario.World, code int, flags ...string) (findings []string) {
	t.Helper()
	flags = append(flags, "--image", "localhost/busybox:lab", "--probe-namespace", probeNamespace, "--rule", "routes/*,connectivity/*", "-o", "json")
	for _, finding := range wantExit(t, code, w.Run(append([]string{"probe"}, flags...)...)).JSON().Objects("findings") {
		line := fmt.Sprintf("%s %s: %s", finding["rule"], finding.Text("subject.name"), finding["message"])
		if len(finding.Texts("caused_by")) > 0 {
			line = "effect " + line
		}
		if finding["severity"] != "info" {
			findings = append(findings, line)
		}
	}
	if left := get(t, "pods", "-n", probeNamespace).Objects("items"); len(left) > 0 {
		t.Errorf("%d pods are left", len(left))
	}
	return findings
}

// wantFindings wants one finding for each pattern, in which "..." stands for any text, and no other.
func wantFindings(t *testing.T, findings []string, patterns ...string) {
	t.Helper()
	matches := func(finding, pattern string) bool {
		start, rest, _ := strings.Cut(pattern, "...")
		return strings.HasPrefix(finding, start) && strings.Contains(finding, rest)
	}
	if !slices.EqualFunc(findings, patterns, matches) {
		t.Errorf("the findings are:\n%s\nwant:\n%s", strings.Join(findings, "\n"), strings.Join(patterns, "\n"))
	}
}

func TestProbe(t *testing.T) {
	manifest := filepath.Join(testcloud.Root, "docs", "deploy", "probe.yaml")
	t.Cleanup(func() { run(t, "kubectl", "delete", "-f", manifest, "--timeout", "5m") })
	run(t, "kubectl", "apply", "-f", manifest)
	eventually(t, "the namespace's service account", func() string { return execute("", "kubectl", "get", "sa", "default", "-n", probeNamespace).Stderr })
	requests := podRequests(t)
	healthy := func(t *testing.T) *scenario.World {
		w := scenario.Lab(t)
		awaitAllPass(t, requests)
		return w
	}

	t.Run("healthy, with the kubelets' port blocked", func(t *testing.T) {
		w := healthy(t)
		for _, node := range alphaNodes {
			firewall(t, node, "input", "tcp dport 10250 drop")
		}
		wantFindings(t, probe(t, w, 0))
	})
	for _, fault := range []struct{ name, node, hook, rule, want string }{
		{"a host firewall", "alpha-2", "forward", "drop", "alpha-2: its pods and those of other nodes...the node itself drops them"},
		{"a firewall for new connections", "alpha-3", "forward", "iifname eth0 tcp flags syn / syn,ack reject", "alpha-3: pods on other nodes cannot connect...the node itself"},
		{"one path", "alpha-2", "prerouting", "ip saddr 10.244.3.0/24 drop", "alpha-2: connections are lost between the pods of alpha-2 and alpha-3 (IPv4)"},
	} {
		t.Run(fault.name, func(t *testing.T) {
			w := healthy(t)
			firewall(t, fault.node, fault.hook, fault.rule)
			wantFindings(t, probe(t, w, 3), "probes/lost-packets "+fault.want)
		})
	}
	t.Run("no Services on one node", func(t *testing.T) {
		w := healthy(t)
		subnet := w.Find("port", "alpha-1").Text("fixed_ips.0.subnet_id")
		balancer := w.Create("loadbalancer", object{"name": "web", "provider": "ovn", "vip_subnet_id": subnet})
		w.Apply("alpha", object{
			"apiVersion": "v1", "kind": "Service",
			"metadata": object{"namespace": "default", "name": "probed", "annotations": object{"loadbalancer.openstack.org/load-balancer-id": balancer["id"]}},
			"spec": object{
				"type": "LoadBalancer", "ipFamilyPolicy": "RequireDualStack", "selector": object{"app": "web"},
				"ports": []any{object{"port": 80, "targetPort": 8080, "nodePort": 30081}},
			},
			"status": object{"loadBalancer": object{"ingress": []any{object{"ip": balancer["vip_address"]}}}},
		})
		// The kernel limits the rate of ICMP errors, so only a reset refuses every try alike.
		firewall(t, "alpha-3", "prerouting", "meta nfproto ipv4 tcp dport { 80, 443, 30081 } reject with tcp reset")
		wantFindings(t, probe(t, w, 3),
			"probes/lost-packets alpha-3: its pods cannot reach...port 80 of Service default/probed, the API server, and other nodes cannot reach its node port 30081")
	})
	t.Run("a route that OVN has lost", func(t *testing.T) {
		w := healthy(t)
		router := "neutron-" + w.Find("router", "alpha").Text("id")
		t.Cleanup(func() { run(t, lab, "nbctl", "--may-exist", "lr-route-add", router, "10.244.2.0/24", "10.0.1.12") })
		run(t, lab, "nbctl", "lr-route-del", router, "10.244.2.0/24")
		wantFindings(t, probe(t, w, 3), "probes/lost-packets alpha-2: its pods and those of other nodes cannot reach each other (IPv4)...below Neutron")
	})
	t.Run("an MTU that is too high", func(t *testing.T) {
		w := healthy(t)
		const setMTU = `ip link set eth0 mtu %[1]d; sed -i -E 's/"mtu": [0-9]+/"mtu": %[1]d/' /etc/cni/net.d/*; ip link set cni0 mtu %[1]d`
		for _, node := range alphaNodes {
			onHost(t, node, fmt.Sprintf(setMTU, 1500), fmt.Sprintf(setMTU, 1442))
		}
		wantFindings(t, probe(t, w, 3), "probes/lost-packets alpha: small packets pass, but large ones are lost between the pods of all nodes")
	})
	t.Run("no routes at all", func(t *testing.T) {
		w := healthy(t)
		w.Update("router", "alpha", object{"routes": []any{}})
		awaitFailures(t, "requests to fail", requests, func(flow) bool { return true })
		// The lab's CNI is not recognised, so only the routes showed that its pods need any.
		file := filepath.Join(t.ArtifactDir(), "probed.json")
		findings := probe(t, w, 3, "--pod-network", "routed", "--out", file)
		wantFindings(t, findings[:min(3, len(findings))],
			"effect probes/predicted-loss alpha-1", "effect probes/predicted-loss alpha-2", "effect probes/predicted-loss alpha-3")
		wantCauses(t, w.Run("check", "--snapshot", file, "--pod-network", "routed", "--rule", "routes/*,probes/*", "-o", "json"), "routes/missing-route")
	})
	t.Run("a missing route, and one that the nodes do without", func(t *testing.T) {
		w := healthy(t)
		w.RemoveRoute("alpha", "10.244.2.0/24")
		w.RemoveRoute("alpha", "fd00:244:0:3::/64")
		for _, node := range alphaNodes[:2] {
			onHost(t, node, "ip route add fd00:244:0:3::/64 via fd00:1::13", "ip route del fd00:244:0:3::/64")
		}
		awaitFailures(t, "requests to fail", requests, touches("10.244.2."))
		wantFindings(t, probe(t, w, 3), "effect probes/predicted-loss alpha-2",
			"routes/missing-route alpha-2", "routes/missing-route alpha-3", "probes/unexpected-pass alpha-3: IPv6")
	})
}
