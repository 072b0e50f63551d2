//go:build e2e

package realcluster

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
)

// The provider gives this name to the cluster's network and router.
const prodNetwork = "k8s-clusterapi-cluster-tenants-prod"

// prod is the cluster of testdata/cluster.yaml.
type prod struct {
	*scenario.World
	t *testing.T
}

// plugin runs past the harness's proxy, which would refuse to delete what a controller made.
func (p prod) plugin(args ...string) scenario.Result {
	return execute("", slices.Concat([]string{"env", "-u", "OS_CLOUD", "HOME=" + p.t.TempDir(), scenario.Binary(p.t)}, args)...)
}

func (p prod) manage(args ...string) string {
	p.t.Helper()
	return run(p.t, append([]string{"kubectl", "-n", "tenants"}, args...)...)
}

func (p prod) list(kind string) []object { return get(p.t, "-n", "tenants", kind).Objects("items") }

// awaitAll waits until there are three objects of a kind, and the function holds for each.
func (p prod) awaitAll(what, kind string, holds func(object) bool) (all []object) {
	p.t.Helper()
	eventually(p.t, what, func() string {
		all = p.list(kind)
		return unless(len(all) == 3 && !slices.ContainsFunc(all, func(o object) bool { return !holds(o) }), all)
	})
	return all
}

func isTrue(o object, condition string) bool {
	return slices.ContainsFunc(o.Objects("status.conditions"), func(c object) bool { return c["type"] == condition && c["status"] == "True" })
}

func TestClusterAPI(t *testing.T) {
	p := prod{scenario.Lab(t), t}
	p.build()
	p.wantQuiet()
	p.repairAManagedGroup()
	p.fixWithPatches()
	p.unblockTheDeletion()
}

func (p prod) build() {
	etc := filepath.Join(os.Getenv("LAB_DIR"), "etc")
	for _, name := range []string{"beta-1", "beta-2"} {
		p.Do(http.MethodDelete, "beta/nodes/"+name, nil)
	}
	p.Do(http.MethodPatch, "beta/namespaces/default/services/kubernetes", `[{"op": "replace", "path": "/spec/ports/0/targetPort", "value": 6443}]`)
	run(p.t, "kubectl", "create", "namespace", "tenants")
	p.manage("create", "secret", "generic", "cloud-config", "--from-file", filepath.Join(etc, "clouds.yaml"))
	p.manage("create", "secret", "generic", "bootstrap", "--from-literal", "value=#cloud-config")
	feed(p.t, run(p.t, "kubectl", "config", "view", "--flatten", "--minify", "--context", "beta"),
		"kubectl", "-n", "tenants", "create", "secret", "generic", "prod-kubeconfig", "--from-file", "value=/dev/stdin")
	p.manage("label", "secret", "prod-kubeconfig", "cluster.x-k8s.io/cluster-name=prod")
	p.manage("create", "-f", filepath.Join("testdata", "cluster.yaml"))

	machines := p.awaitAll("the servers", "openstackmachines", func(o object) bool { return o.At("status.ready") == true })
	for i, machine := range machines {
		p.join(machine.Text("metadata.name"), fmt.Sprintf("192.168.%d.0/24", i))
	}
	startController(p.t, "cloud", "beta", prodNetwork, "--cluster-name=prod", "--allocate-node-cidrs=true", "--configure-cloud-routes=true", "--cluster-cidr=192.168.0.0/16")
	eventually(p.t, "the Nodes' routes", func() string {
		nodes := p.List("beta/nodes")
		return unless(!slices.ContainsFunc(nodes, func(node object) bool {
			return node.At("spec.taints") != nil || !strings.Contains(node.Text("status.conditions"), "RouteCreated\"") || isTrue(node, "NetworkUnavailable")
		}), nodes)
	})
	// With no control-plane provider, nothing else makes Cluster API look for the first Node.
	p.manage("annotate", "machine", "prod-control-plane", "lab/joined=true")
	publish(p.t, "beta")
	p.awaitAll("the Machines", "machines", func(o object) bool { return isTrue(o, "Ready") })
	eventually(p.t, "the load balancers", func() string {
		balancers := p.List("load-balancer/loadbalancers")
		return unless(!slices.ContainsFunc(balancers, func(o object) bool { return o["provisioning_status"] != "ACTIVE" }), balancers)
	})
}

// join registers a Node as a kubelet with --cloud-provider=external would.
func (p prod) join(name, podRange string) {
	labels := object{"kubernetes.io/hostname": name}
	if strings.HasSuffix(name, "control-plane") {
		labels["node-role.kubernetes.io/control-plane"], labels["node.kubernetes.io/exclude-from-external-load-balancers"] = "", ""
	}
	conditions := []object{{"type": "Ready", "status": "True", "reason": "KubeletReady"}}
	for _, pressure := range []string{"MemoryPressure", "DiskPressure", "PIDPressure"} {
		conditions = append(conditions, object{"type": pressure, "status": "False"})
	}
	p.Do(http.MethodPost, "beta/nodes", object{
		"metadata": object{"name": name, "labels": labels},
		"spec": object{
			"podCIDR": podRange, "podCIDRs": []string{podRange},
			"taints": []object{{"key": "node.cloudprovider.kubernetes.io/uninitialized", "value": "true", "effect": "NoSchedule"}},
		},
		"status": object{"conditions": conditions},
	})
}

func (p prod) wantQuiet() {
	p.t.Helper()
	run(p.t, lab, "backdate")
	wantExit(p.t, 0, p.plugin("check", "--capi-cluster", "tenants/prod", "--grace", "0s", "--fail-on", "warning"))
}

func (p prod) repairAManagedGroup() {
	const group = "k8s-cluster-tenants-prod-secgroup-worker"
	worker := p.list("openstackmachines")[1].Text("metadata.name")
	port := p.List("network/ports?device_id=" + p.Find("server", worker).Text("id"))[0].Text("id")
	p.DetachGroup(port, group)
	wantCauses(p.t, p.plugin("check", "--capi-cluster", "tenants/prod", "--grace", "0s", "-o", "json"), "connectivity/missing-port-group")
	before := p.Find("port", port).Texts("security_groups")
	wantExit(p.t, 0, p.plugin("reconcile", "--capi-cluster", "tenants/prod", "--grace", "0s", "--apply"))

	// The provider puts back what is taken from the status, which shows that it has looked at the server and its ports again.
	p.manage("patch", "openstackserver", worker, "--subresource", "status", "--type", "merge", "-p", `{"status": {"instanceState": null}}`)
	p.manage("annotate", "openstackserver", worker, "lab/sync=true")
	p.manage("wait", "openstackserver/"+worker, "--for", "jsonpath={.status.instanceState}=ACTIVE", "--timeout", "5m")
	if has := p.Find("port", port).Texts("security_groups"); !slices.Contains(has, p.Find("group", group).Text("id")) || len(has) != len(before)+1 {
		p.t.Errorf("the port has the groups %q, want %q and the managed one", has, before)
	}
	p.wantQuiet()
}

func (p prod) unblockTheDeletion() {
	// The cloud controller goes with the Machines that it runs on, and leaves the Service's load balancer.
	run(p.t, lab, "controller", "stop", "cloud", "beta")
	p.t.Cleanup(func() {
		run(p.t, "kubectl", "--context", "beta", "patch", "service", "web", "-p", `{"metadata": {"finalizers": null}}`)
		run(p.t, "kubectl", "--context", "beta", "delete", "service", "web")
	})
	p.manage("delete", "cluster", "prod", "--wait=false")
	eventually(p.t, "the provider to be refused", func() string {
		conditions := get(p.t, "-n", "tenants", "openstackcluster", "prod").Text("status.conditions")
		return unless(strings.Contains(conditions, "failed to delete router"), conditions)
	})
	// A real cluster's API server would have gone with its Machines.
	p.manage("delete", "secret", "prod-kubeconfig")
	check := p.plugin("check", "--capi-cluster", "tenants/prod", "--grace", "0s", "-o", "json")
	wantCauses(p.t, check, "machines/not-deleted")
	findings := check.JSON().Objects("findings")
	blocked := findings[slices.IndexFunc(findings, func(o object) bool { return o["rule"] == "machines/not-deleted" })]
	advised := blocked.Texts("commands.0")
	if !strings.Contains(blocked.Text("message"), "kube_service_prod_default_web") || !slices.Contains(advised, "cleanup") {
		p.t.Fatalf("the finding names no load balancer, or no cleanup: %v", blocked)
	}
	wantExit(p.t, 0, p.plugin(append(advised[2:], "--apply")...))
	eventually(p.t, "the provider to finish", func() string {
		left := p.manage("get", "clusters,openstackclusters", "-o", "name")
		return unless(left == "", left)
	})
	for _, list := range []string{"network/networks?name=" + prodNetwork, "network/floatingips", "load-balancer/loadbalancers"} {
		if left := p.List(list); len(left) > 0 {
			p.t.Errorf("%s still has %v", list, left)
		}
	}
	run(p.t, "kubectl", "delete", "namespace", "tenants", "--timeout", "5m")
}
