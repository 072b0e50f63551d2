//go:build e2e

package realcluster

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
)

// onProd runs the plugin on the cluster, with no grace period.
func (p prod) onProd(args ...string) scenario.Result {
	return p.plugin(append(args, "--capi-cluster", "tenants/prod", "--grace", "0s")...)
}

// fixWithPatches takes the rules out of the OpenStackCluster, and has the printed patches bring back what the cluster needs.
func (p prod) fixWithPatches() {
	const rules = "spec.managedSecurityGroups."
	p.manage("patch", "openstackcluster", "prod", "--type", "json", "-p",
		`[{"op": "replace", "path": "/spec/managedSecurityGroups", "value": {"allowAllInClusterTraffic": false}}]`)
	run(p.t, "kubectl", "--context", "beta", "-n", "kube-system", "create", "configmap", "cilium-config", "--from-literal", "routing-mode=tunnel")
	p.awaitDefaultRules()

	// The patches alone repair a tunnel and two ports of an installer.
	printed := wantExit(p.t, 3, p.onProd("reconcile", "-o", "patch", "--installer", "talos")).Stdout
	p.patch(printed, "alpha", "tenants", "openstackcluster", "prod")
	if again := execute(printed, "kubectl", "patch", "-n", "tenants", "openstackcluster", "prod", "--type", "json", "--patch-file", "/dev/stdin"); again.Code == 0 {
		p.t.Error("a patch that makes a list was accepted although the list exists")
	}
	spec := get(p.t, "-n", "tenants", "openstackcluster", "prod")
	if all, own := spec.Text(rules+"allNodesSecurityGroupRules"), spec.Text(rules+"controlPlaneNodesSecurityGroupRules"); !strings.Contains(all, "8472") ||
		!strings.Contains(own, "50001") || strings.Contains(all, "50001") || !strings.Contains(spec.Text("spec"), `"remoteManagedGroups":["controlplane"]`) {
		p.t.Errorf("the rules are not in their roles' lists:\n%s", printed)
	}
	p.awaitClean("--installer", "talos")

	// Traffic from pods and from nodes is repaired first, and printed afterwards. The earlier entries stay.
	run(p.t, "kubectl", "--context", "beta", "-n", "kube-system", "delete", "configmap", "cilium-config")
	wantExit(p.t, 0, p.onProd("reconcile", "--apply", "--allow", "disruptive"))
	p.patch(wantExit(p.t, 0, p.onProd("reconcile", "-o", "patch")).Stdout, "alpha", "tenants", "openstackcluster", "prod")
	before := spec.Objects(rules + "allNodesSecurityGroupRules")
	if after := get(p.t, "-n", "tenants", "openstackcluster", "prod").Objects(rules + "allNodesSecurityGroupRules"); len(after) != len(before)+2 {
		p.t.Errorf("the list was %v, and is %v", before, after)
	}
	eventually(p.t, "the note about the plugin's group", func() string {
		check := p.onProd("check", "--rule", "leftovers/repair-group", "--fail-on", "info")
		return unless(check.Code == 3, check)
	})
	wantExit(p.t, 0, p.plugin(handOver(p.t, p.onProd("check", "-o", "json"))...))
	wantNoOwnGroup(p.t, p.World)

	p.addAWorker("192.168.3.0/24")
	p.awaitClean()

	// This comes last, because the lab's servers boot nothing that could answer a monitor.
	run(p.t, "kubectl", "--context", "beta", "patch", "service", "web", "-p", `{"spec": {"externalTrafficPolicy": "Local"}}`)
	const monitor = "--rule=loadbalancers/local-without-monitor"
	var ofService string
	eventually(p.t, "the Service's patch", func() string {
		ofService = p.onProd("reconcile", "-o", "patch", monitor, "--allow", "disruptive").Stdout
		return unless(strings.Contains(ofService, "--patch-file"), ofService)
	})
	p.patch(ofService, "beta", "default", "service", "web")
	p.awaitClean(monitor)
}

// patch wants Kustomize and the API server to make the same of a patch.
func (p prod) patch(document, context, namespace, kind, name string) {
	p.t.Helper()
	place, dir := []string{"--context", context, "-n", namespace, kind, name}, p.t.TempDir()
	entry := regexp.MustCompile(`#   (- \{path: (\S+), target: .*)`).FindStringSubmatch(document)
	kindOfPatch := regexp.MustCompile(`--type \w+`).FindString(document)
	if entry == nil {
		p.t.Fatalf("there is no patch in:\n%s", document)
	}
	for file, text := range map[string]string{
		entry[2]:             document,
		"live.yaml":          run(p.t, append([]string{"kubectl", "get", "-o", "yaml"}, place...)...),
		"kustomization.yaml": "resources: [live.yaml]\npatches:\n" + entry[1],
	} {
		if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
			p.t.Fatal(err)
		}
	}
	fields := []string{"-o", "jsonpath={.spec}{.metadata.annotations}"}
	built := feed(p.t, run(p.t, "kubectl", "kustomize", dir), append([]string{"kubectl", "create", "--dry-run=client", "-f", "-"}, fields...)...)
	patched := run(p.t, slices.Concat(strings.Fields("kubectl patch "+kindOfPatch), []string{"--patch-file", filepath.Join(dir, entry[2])}, place, fields)...)
	if built != patched {
		p.t.Errorf("Kustomize gives\n%s\nand kubectl patch\n%s", built, patched)
	}
}

func (p prod) awaitDefaultRules() {
	p.t.Helper()
	eventually(p.t, "the managed groups", func() (amiss string) {
		for _, role := range []string{"controlplane", "worker"} {
			rules := p.Find("group", "k8s-cluster-tenants-prod-secgroup-"+role).Text("security_group_rules")
			amiss += unless(!strings.Contains(rules, "192.168.0.0/16") && strings.Contains(rules, "Kubelet API"), rules)
		}
		return amiss
	})
}

func (p prod) awaitClean(flags ...string) {
	p.t.Helper()
	eventually(p.t, "a clean check", func() string {
		check := p.onProd(append([]string{"check", "--fail-on", "warning"}, flags...)...)
		return unless(check.Code == 0, check)
	})
}

// addAWorker scales the MachineDeployment, and wants packets to pass between the new Machine's pods and the control plane's.
func (p prod) addAWorker(podRange string) {
	var name string
	p.manage("scale", "machinedeployment", "prod-workers", "--replicas", "3")
	eventually(p.t, "the new server", func() string {
		nodes := object{"all": p.List("beta/nodes")}.Text("all")
		for _, machine := range p.list("openstackmachines") {
			if name = machine.Text("metadata.name"); machine.At("status.ready") == true && !strings.Contains(nodes, name) {
				return ""
			}
		}
		return "no new Machine is ready"
	})
	p.join(name, podRange)
	pod := strings.TrimSuffix(podRange, "0/24") + "5"
	eventually(p.t, "packets to pass", func() string {
		there, back := execute("", lab, "trace", "prod-control-plane-0", "192.168.0.5", pod), execute("", lab, "trace", name+"-0", pod, "192.168.0.5")
		return unless(there.Code == 0 && back.Code == 0, there, back)
	})
}
