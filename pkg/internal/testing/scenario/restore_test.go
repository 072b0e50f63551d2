//go:build e2e

package scenario

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// betaState is what a test could leave changed in cluster beta, less the IDs and revisions that no undo keeps.
func betaState(w *World) (state []string) {
	for path, fields := range map[string][]string{
		"network/routers?name=beta": {"routes", "tags"},
		"network/ports?network_id={network:beta}&device_owner=compute:nova&device_owner=network:router_interface": {"name", "allowed_address_pairs", "security_groups", "tags"},
		"network/ports?device_id={router:beta}":                             {"fixed_ips"},
		"network/security-group-rules?security_group_id={group:beta-nodes}": {"direction", "ethertype", "protocol", "remote_ip_prefix"},
		"compute/servers/detail?name=beta-":                                 {"name", "status", "os-extended-volumes:volumes_attached"},
		"beta/nodes":                                                        {"metadata.name", "metadata.labels", "metadata.deletionTimestamp", "spec", "status.addresses"},
	} {
		for _, o := range w.List(path) {
			line := path
			for _, field := range fields {
				line += " " + o.Text(field)
			}
			state = append(state, line)
		}
	}
	slices.Sort(state)
	return state
}

func TestLabIsPutBack(t *testing.T) {
	w := Lab(t)
	before := betaState(w)

	network := w.Create("network", object{"name": "put-back"})
	subnet := w.Create("subnet", object{"network_id": network["id"], "cidr": "10.77.0.0/24", "ip_version": 4})
	w.Do(http.MethodPut, "network/routers/{router:beta}/add_router_interface", object{"subnet_id": subnet["id"]})
	w.AddRoute("beta", "192.0.2.0/24", "10.77.0.9")
	w.RemovePair("beta-1", "10.245.1.0/24")
	w.Do(http.MethodPut, "network/ports/{port:beta-1}/tags/put-back", nil)
	group := w.Create("group", object{"name": "put-back"})
	w.AttachGroup("beta-2", "put-back")
	w.RemoveRules("beta-nodes", object{"direction": "egress"})
	w.AddRule("beta-nodes", object{"direction": "egress"})
	volume := w.Create("volume", object{"size": 1})
	w.Do(http.MethodPost, "compute/servers/{server:beta-1}/os-volume_attachments", object{"volumeAttachment": object{"volumeId": volume["id"]}})
	w.Do(http.MethodPost, "compute/servers/{server:beta-2}/action", object{"os-stop": nil})
	w.Do(http.MethodPatch, "beta/nodes/beta-1/status", object{"status": object{"addresses": nil}})
	w.Do(http.MethodPatch, "beta/nodes/beta-2", object{"metadata": object{"finalizers": []string{"example.com/keep"}}})
	w.Do(http.MethodDelete, "beta/nodes/beta-2", nil)

	w.lab.restore()
	if diff := cmp.Diff(before, betaState(w)); diff != "" {
		t.Error(diff)
	}
	for _, node := range w.List("beta/nodes") {
		stamp := node.Text("metadata.creationTimestamp")
		if created, err := time.Parse(time.RFC3339, stamp); err != nil || time.Since(created) < 23*time.Hour {
			t.Errorf("Node %s was created at %q, want a day ago", node.Text("metadata.name"), stamp)
		}
	}
	for _, path := range []string{"network/networks/" + network.Text("id"), "network/security-groups/" + group.Text("id"), "volume/volumes/" + volume.Text("id")} {
		if status := w.Call(testcloud.Spec{Method: http.MethodGet, Path: path}).Status; status != http.StatusNotFound {
			t.Errorf("%s: status %d, want 404", path, status)
		}
	}
}
