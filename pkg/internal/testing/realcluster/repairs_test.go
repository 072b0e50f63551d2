//go:build e2e

package realcluster

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

func TestAHealthyClusterIsQuiet(t *testing.T) {
	approveServingRequests(t)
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

// The chart has its default values but for the image, the node and repair.enabled.
func TestTheChartsPodRepairsItsOwnNode(t *testing.T) {
	const node = "alpha-2"
	w, requests := scenario.Lab(t), podRequests(t)

	w.RemovePair(node, "10.244.2.0/24")
	awaitFailures(t, "requests to fail", requests, touches("10.244.2."))
	// A route controller would set this condition, and Kubernetes then taints the Node.
	setNetworkUnavailable := func(status string) {
		for _, name := range []string{"alpha-1", "alpha-2", "alpha-3"} {
			run(t, "kubectl", "patch", "node", name, "--subresource", "status", "-p",
				`{"status": {"conditions": [{"type": "NetworkUnavailable", "status": "`+status+`"}]}}`)
		}
	}
	t.Cleanup(func() { setNetworkUnavailable("False") })
	setNetworkUnavailable("True")
	eventually(t, "the taint", func() string {
		taints := get(t, "node", node).Text("spec.taints")
		return unless(strings.Contains(taints, "network-unavailable"), taints)
	})

	installChart(t, node)

	awaitAllPass(t, requests)
	eventually(t, "the pod's record of its repair", func() string {
		journals := execute("", "kubectl", "exec", "-n", chartNamespace, "statefulset/"+chartNamespace, "--", "/kubectl-openstack", "undo", "--state-dir", "/run/state")
		return unless(strings.Contains(journals.Stdout, ".jsonl"), journals)
	})
}

const chartNamespace = "kubectl-openstack"

// installChart gives a node the image, and installs the chart there with repairs enabled.
func installChart(t *testing.T, node string, flags ...string) {
	const version = "v0.0.0-lab"
	image := filepath.Join(t.TempDir(), "image.tar.gz")
	run(t, "go", "run", "-C", testcloud.Root, "./krew/image", "-version", version, "-out", image,
		"-authorities", "/etc/ssl/certs/ca-certificates.crt", scenario.Binary(t))
	feed(t, run(t, "zcat", image),
		lab, "host", "exec", node, "ctr", "-n", "k8s.io", "images", "import", "--base-name", "localhost/kubectl-openstack", "-")
	run(t, "kubectl", "create", "namespace", chartNamespace)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(execute("", "kubectl", "describe", "pods", "-n", chartNamespace), execute("", "kubectl", "logs", "-n", chartNamespace, "statefulset/"+chartNamespace))
		}
		run(t, "helm", "uninstall", chartNamespace, "-n", chartNamespace, "--ignore-not-found")
		run(t, "kubectl", "delete", "namespace", chartNamespace, "--timeout", "5m")
	})
	run(t, "kubectl", "create", "secret", "generic", "openstack-watch", "-n", chartNamespace,
		"--from-file", "clouds.yaml="+filepath.Join(os.Getenv("LAB_DIR"), "etc", "clouds-in-pod.yaml"))
	run(t, append([]string{"helm", "install", chartNamespace, filepath.Join(testcloud.Root, "docs", "deploy", "chart"), "-n", chartNamespace, "--set",
		`repair.enabled=true,image.repository=localhost/kubectl-openstack,image.tag=` + version + `,nodeSelector.kubernetes\.io/hostname=` + node}, flags...)...)
}
