package verbs_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// A policy can be wrong, and the cloud can change after it has spoken. No snapshot is consulted here.
func TestDeletionsRefuseWhatIsInUse(t *testing.T) {
	type object = testcloud.Object
	cloud := testcloud.Start(t, testcloud.Options{})
	cloud.Setenv()
	connection, err := collect.Connect(t.Context(), collect.Options{CloudOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	clients := apply.New(connection, nil).Clients

	create := func(kind string, fields object) string { return cloud.Create(kind, fields).Text("id") }
	floating := func(port string) string {
		return create("floatingip", object{"floating_network_id": "{network:public}", "port_id": port})
	}
	node := cloud.Expand("{port:alpha-1}")
	supplied, addressed := create("port", object{"network_id": "{network:alpha}"}), create("port", object{"network_id": "{network:alpha}"})
	floating(addressed)
	lb := cloud.Create("loadbalancer", object{"provider": "ovn", "vip_subnet_id": "{subnet:alpha-v4}"})
	vip, onNode := lb.Text("vip_port_id"), floating(node)
	cloud.Put("loadbalancers", object{"id": "on-a-users-port", "vip_port_id": supplied, "provisioning_status": "ACTIVE"})
	csi := object{"cinder.csi.openstack.org/cluster": "alpha"}
	attached := create("volume", object{"size": 1, "metadata": csi})
	copied := create("snapshot", object{"volume_id": attached, "metadata": csi})
	restored := create("volume", object{"size": 1, "metadata": object{"cinder.csi.openstack.org/cluster": "alpha", "src_backup_id": "b"}})
	cloud.Edit("volumes", attached, func(volume object) {
		volume["status"], volume["attachments"] = "in-use", []any{object{"server_id": "server"}}
	})
	reserved := floating(cloud.Create("loadbalancer", object{"provider": "ovn", "vip_subnet_id": "{subnet:alpha-v4}"}).Text("vip_port_id"))
	var reservedPort string
	cloud.Edit("floatingips", reserved, func(address object) {
		address["created_at"], reservedPort = "2023-01-01T00:00:00Z", address.Text("port_id")
	})
	const outdated = `"unchanged_since": "2020-01-01T00:00:00"`

	for _, test := range []struct{ verb, kind, id, params, want string }{
		{"port.delete", "Port", node, ``, "in use by compute:nova"},
		{"port.delete", "Port", vip, ``, "a load balancer's"},
		{"port.delete", "Port", supplied, ``, "a load balancer's VIP"},
		{"port.delete", "Port", addressed, ``, "a floating IP is attached"},
		{"floating-ip.delete", "FloatingIP", onNode, ``, "attached to port"},
		{"floating-ip.delete", "FloatingIP", onNode, `"port_id": "` + node + `"`, "no load balancer's VIP"},
		{"floating-ip.delete", "FloatingIP", floating(vip), `"port_id": "` + vip + `", ` + outdated, "after it was judged"},
		{"loadbalancer.delete", "LoadBalancer", lb.Text("id"), outdated, "after it was judged"},
		{"floating-ip.delete", "FloatingIP", reserved, `"port_id": "` + reservedPort + `"`, "older than its load balancer"},
		{"floating-ip.attach", "FloatingIP", onNode, `"port_id": "` + supplied + `"`, "attached to port"},
		{"volume.delete", "Volume", restored, ``, "restored from a backup"},
		{"volume-snapshot.delete", "VolumeSnapshot", create("snapshot", object{"volume_id": restored}), ``, "did not make this snapshot"},
		{"volume.delete", "Volume", attached, `"claimed": true`, "it is attached"},
		{"volume.delete", "Volume", attached, ``, "it is attached"},
		{"volume.delete", "Volume", create("volume", object{"size": 1}), ``, "did not make it"},
		{"volume-snapshot.delete", "VolumeSnapshot", copied, ``, "stays: it is attached"},
	} {
		change, err := verbs.Parse(verbs.Action{
			Verb: test.verb, Target: snapshot.Ref{Kind: test.kind, ID: test.id}, Params: json.RawMessage("{" + test.params + "}"),
		})
		if err != nil {
			t.Fatal(err)
		}
		target, err := change.Read(t.Context(), clients)
		if err != nil {
			t.Fatal(err)
		}
		reason := change.Refusal(nil, target)
		if reason == "" {
			if err := verbs.Write(t.Context(), clients, target, []verbs.Change{change}); err != nil {
				reason = err.Error()
			}
		}
		if !strings.Contains(reason, test.want) {
			t.Errorf("%s {%s}: got %q, want a refusal with %q", test.verb, test.params, reason, test.want)
		}
	}
	if writes := cloud.Writes(); len(writes) > 0 {
		t.Errorf("wrote %v", writes)
	}
}

func TestServiceTagsAreNeverChanged(t *testing.T) {
	for _, verb := range []string{"loadbalancer.add-tag", "loadbalancer.remove-tag"} {
		action := verbs.Action{Verb: verb, Target: snapshot.Ref{Kind: "LoadBalancer", ID: "x"}, Params: json.RawMessage(`{"tag": "kube_service_a_b_c"}`)}
		if _, err := verbs.Parse(action); err == nil {
			t.Errorf("%s takes a kube_service_ tag", verb)
		}
	}
}
