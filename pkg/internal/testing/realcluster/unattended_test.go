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

const chartNamespace, imageName, imageTag = "kubectl-openstack", "localhost/kubectl-openstack", "v0.0.0-lab"

var (
	alphaNodes = []string{"alpha-1", "alpha-2", "alpha-3"}
	manifests  = filepath.Join(testcloud.Root, "docs", "deploy")
)

// The chart has its default values but for the image, the node and repair.enabled.
func TestTheChartsPodRepairsItsOwnNode(t *testing.T) {
	w, requests := scenario.Lab(t), podRequests(t)
	w.RemovePair("alpha-2", "10.244.2.0/24")
	awaitFailures(t, "requests to fail", requests, touches("10.244.2."))
	taintEveryNode(t)

	installChart(t, "alpha-2")

	awaitAllPass(t, requests)
	eventually(t, "the pod's record of its repair", func() string {
		journals := execute("", "kubectl", "exec", "-n", chartNamespace, "statefulset/"+chartNamespace, "--", "/kubectl-openstack", "undo", "--state-dir", "/run/state")
		return unless(strings.Contains(journals.Stdout, ".jsonl"), journals)
	})
}

// The manifests are as shipped but for the image.
func TestTheCronJobsWorkWhileNoPodHasANetwork(t *testing.T) {
	w, requests := scenario.Lab(t), podRequests(t)
	for _, node := range alphaNodes {
		w.RemovePair(node, "10.244."+strings.TrimPrefix(node, "alpha-")+".0/24")
	}
	awaitFailures(t, "requests to fail", requests, touches("10.244."))
	taintEveryNode(t)
	loadImage(t, alphaNodes...)

	shipped := run(t, "sed", "-e", "1i---", "-e", "s|image: .*|image: "+imageName+":"+imageTag+"|", "-e", "s|^  schedule: .*|&\\n  suspend: true|", "-s",
		filepath.Join(manifests, "check.yaml"), filepath.Join(manifests, "repair.yaml"))
	shipped += `
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: journals},
 spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /var/tmp, type: Directory}}}`
	t.Cleanup(func() { feed(t, shipped, "kubectl", "delete", "-f", "-", "--ignore-not-found", "--timeout", "5m") })
	feed(t, shipped, "kubectl", "create", "-f", "-")
	giveCredentials(t, "openstack-check")
	giveCredentials(t, "openstack-repair")

	if code, report := runJob(t, "check"); code != "3" || !strings.Contains(report, "routes/missing-address-pair") {
		t.Errorf("the check exits %s:\n%s", code, report)
	}
	// The Nodes stay tainted after the repair, which the apply reports.
	if _, report := runJob(t, "repair"); !strings.Contains(report, "/run/state/") {
		t.Fatalf("the repair kept no journal:\n%s", report)
	}
	awaitAllPass(t, requests)
}

func runJob(t *testing.T, cronJob string) (exitCode, log string) {
	run(t, "kubectl", "create", "job", "now-"+cronJob, "-n", chartNamespace, "--from", "cronjob/"+cronJob)
	eventually(t, "the Job "+cronJob, func() string {
		pods := get(t, "pods", "-n", chartNamespace, "-l", "job-name=now-"+cronJob)
		exitCode = pods.Text("items.0.status.containerStatuses.0.state.terminated.exitCode")
		return unless(exitCode != "", pods.Text("items.0.status"))
	})
	return exitCode, run(t, "kubectl", "logs", "-n", chartNamespace, "job/now-"+cronJob)
}

// taintEveryNode sets the condition that a route controller would, until the test ends. Kubernetes then taints the Nodes.
func taintEveryNode(t *testing.T) {
	set := func(status string) {
		for _, name := range alphaNodes {
			run(t, "kubectl", "patch", "node", name, "--subresource", "status", "-p",
				`{"status": {"conditions": [{"type": "NetworkUnavailable", "status": "`+status+`"}]}}`)
		}
		eventually(t, "the taints to follow", func() (amiss string) {
			for _, node := range get(t, "nodes").Objects("items") {
				taints := node.Text("spec.taints")
				amiss += unless(strings.Contains(taints, "network-unavailable") == (status == "True"), taints)
			}
			return amiss
		})
	}
	t.Cleanup(func() { set("False") })
	set("True")
}

// loadImage gives nodes the plugin's image, since the lab has no registry.
func loadImage(t *testing.T, nodes ...string) {
	image := filepath.Join(t.TempDir(), "image.tar.gz")
	run(t, "go", "run", "-C", testcloud.Root, "./krew/image", "-version", imageTag, "-out", image,
		"-authorities", "/etc/ssl/certs/ca-certificates.crt", scenario.Binary(t))
	archive := run(t, "zcat", image)
	for _, node := range nodes {
		feed(t, archive, lab, "host", "exec", node, "ctr", "-n", "k8s.io", "images", "import", "--base-name", imageName, "-")
	}
}

func giveCredentials(t *testing.T, secret string) {
	run(t, "kubectl", "create", "secret", "generic", secret, "-n", chartNamespace,
		"--from-file", "clouds.yaml="+filepath.Join(os.Getenv("LAB_DIR"), "etc", "clouds-in-pod.yaml"))
}

// installChart installs the chart on one node, with repairs enabled.
func installChart(t *testing.T, node string, flags ...string) {
	loadImage(t, node)
	run(t, "kubectl", "create", "namespace", chartNamespace)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(execute("", "kubectl", "describe", "pods", "-n", chartNamespace), execute("", "kubectl", "logs", "-n", chartNamespace, "statefulset/"+chartNamespace))
		}
		run(t, "helm", "uninstall", chartNamespace, "-n", chartNamespace, "--ignore-not-found")
		run(t, "kubectl", "delete", "namespace", chartNamespace, "--timeout", "5m")
	})
	giveCredentials(t, "openstack-watch")
	run(t, append([]string{"helm", "install", chartNamespace, filepath.Join(manifests, "chart"), "-n", chartNamespace, "--set",
		`repair.enabled=true,image.repository=` + imageName + `,image.tag=` + imageTag + `,nodeSelector.kubernetes\.io/hostname=` + node}, flags...)...)
}
