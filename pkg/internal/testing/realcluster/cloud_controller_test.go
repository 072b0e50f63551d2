//go:build e2e

package realcluster

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// restartKubelets gives every kubelet further flags.
func restartKubelets(t *testing.T, flags string) {
	for _, node := range alphaNodes {
		feed(t, flags, lab, "host", "exec", node, "sh", "-c", "cat >/etc/kubernetes/flags; kill $(cat /run/kubelet.pid)")
	}
	eventually(t, "the kubelets", func() (amiss string) {
		for _, node := range get(t, "nodes").Objects("items") {
			// Only a kubelet with an external provider keeps this annotation.
			annotations := node.Text("metadata.annotations")
			amiss += unless(strings.Contains(annotations, "provided-node-ip") == (flags != ""), annotations)
		}
		return amiss
	})
}

// approveServingRequests stands in for an approver, which the lab lacks.
func approveServingRequests(t *testing.T) {
	for _, request := range get(t, "csr", "--field-selector", "spec.signerName=kubernetes.io/kubelet-serving").Objects("items") {
		if request.At("status.conditions") == nil {
			run(t, "kubectl", "certificate", "approve", request.Text("metadata.name"))
		}
	}
}

// loseRoute removes a route, and waits for the route controller to make it again. The controller then writes the router and the node's port.
func loseRoute(t *testing.T, w *scenario.World, podRange string) {
	route := w.Find("router", "alpha").Objects("routes")
	route = slices.DeleteFunc(route, func(o object) bool { return o["destination"] != podRange })
	w.Do(http.MethodPut, "network/routers/{router:alpha}/remove_extraroutes", object{"router": object{"routes": route}})
	eventually(t, "the controller's route to "+podRange, func() string {
		routes, ports := w.Find("router", "alpha").Text("routes"), object{"all": w.List("network/ports?device_owner=compute:nova")}.Text("all")
		return unless(strings.Contains(routes, podRange) && strings.Contains(ports, podRange), routes, ports)
	})
}

// awaitExternalIP waits for the node controller to report a floating IP, or to stop.
func awaitExternalIP(t *testing.T, address string, reported bool) {
	eventually(t, "the node controller", func() string {
		addresses := get(t, "node", "alpha-3").Text("status.addresses")
		return unless(strings.Contains(addresses, `"`+address+`"`) == reported, addresses)
	})
}

func TestAnApplyBesideTheCloudController(t *testing.T) {
	w, requests := scenario.Lab(t), podRequests(t)
	t.Cleanup(func() {
		restartKubelets(t, "")
		approveServingRequests(t)
	})
	config := "--config=" + filepath.Join(testcloud.Root, "pkg", "internal", "testing", "realcluster", "testdata", "no-approver.yaml")
	restartKubelets(t, "--cloud-provider=external")
	startController(t, "cloud", "alpha", "alpha", "--controllers=cloud-node-controller,node-route-controller", "--node-status-update-frequency=5s",
		"--allocate-node-cidrs=true", "--configure-cloud-routes=true", "--cluster-cidr=10.244.0.0/16,fd00:244::/56", "--route-reconciliation-period=3s")
	loseRoute(t, w, "10.244.1.0/24")
	wantExit(t, 0, w.Run("check", config, "--grace", "0s", "--fail-on", "warning"))

	// The route controller looks only at routes, so it repairs none of these.
	w.RemovePair("alpha-3", "10.244.3.0/24")
	w.RemovePair("alpha-3", "fd00:244:0:3::/64")
	w.RemoveRules("alpha-nodes", object{"remote_ip_prefix": "fd00:244::/56"})
	awaitFailures(t, "requests to fail", requests, func(f flow) bool { return touches("10.244.3.")(f) || touches("fd00:")(f) })
	floating := w.Create("floatingip", object{"floating_network_id": "{network:public}", "port_id": "{port:alpha-3}"})

	// Between the plugin's read of the port and its write of one pair, the controller adds the other.
	var raced atomic.Bool
	w.Intercept(func(request testcloud.Request) testcloud.Fault {
		if !strings.Contains(string(request.Body), "allowed_address_pairs") || raced.Swap(true) {
			return nil
		}
		theirs := map[bool]string{true: "fd00:244:0:3::/64", false: "10.244.3.0/24"}[strings.Contains(string(request.Body), "10.244.3.0/24")]
		return func(e testcloud.Exchange) {
			loseRoute(t, w, theirs)
			e.Next.ServeHTTP(e.Writer, e.Request)
			if pairs := w.Find("port", "alpha-3").Text("allowed_address_pairs"); !strings.Contains(pairs, theirs) {
				t.Errorf("the plugin's write dropped the controller's pair %s: %s", theirs, pairs)
			}
		}
	})
	if apply := wantExit(t, 0, w.Run("reconcile", config, "--grace", "0s", "--apply", "--allow", "disruptive")); !raced.Load() {
		t.Fatalf("the apply wrote no pair:\n%s%s", apply.Stdout, apply.Stderr)
	}
	awaitAllPass(t, requests)

	// Both controllers write again, and the repairs stay.
	awaitExternalIP(t, floating.Text("floating_ip_address"), true)
	loseRoute(t, w, "10.244.3.0/24")
	w.Do(http.MethodDelete, "network/floatingips/"+floating.Text("id"), nil)
	awaitExternalIP(t, floating.Text("floating_ip_address"), false)
	awaitAllPass(t, requests)
	if routes, pairs := w.Find("router", "alpha").Objects("routes"), w.Find("port", "alpha-3").Objects("allowed_address_pairs"); len(routes) != 6 || len(pairs) != 2 {
		t.Errorf("the router has %v, and the port %v", routes, pairs)
	}
	w.ResetLog()
	wantExit(t, 0, w.Run("reconcile", config, "--grace", "0s", "--apply", "--allow", "disruptive", "--fail-on", "warning"))
	if writes := w.Writes(); len(writes) > 0 {
		t.Errorf("a second apply wrote %v", writes)
	}
}
