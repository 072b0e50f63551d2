package rules.addresses.node_incomplete_test

import data.lib.fixture
import data.rules.addresses.node_incomplete as rule

two_ports := fixture.second_port(fixture.healthy, 2)

ipv4_only := fixture.reporting(fixture.healthy, 2, ["10.0.1.12"])

configured(snapshot, networking) := fixture.add(snapshot, "kubernetes.cloud_controllers", [{"config": {"networking": networking}}])

node_ip(snapshot, text) := fixture.change(snapshot, "kubernetes.nodes", "node-2", {"metadata": {"annotations": {
	"alpha.kubernetes.io/provided-node-ip": text,
}}})

floating(snapshot) := fixture.change(
	fixture.add(snapshot, "openstack.floatingips", [{"id": "f", "floating_ip_address": "203.0.113.9", "port_id": "port-2"}]),
	"openstack.servers", "server-2",
	{"addresses": {"cluster": array.concat(fixture.server(2).addresses.cluster, [{"addr": "203.0.113.9", "OS-EXT-IPS:type": "floating"}])}},
)

found(snapshot) := result if {
	result := {[object.get(f, "key", ""), object.get(f.evidence, "missing", set())] | some f in rule.findings} with input as snapshot
}

test_fires_for_a_second_port if found(configured(two_ports, {})) == {["", {"10.0.9.12"}]}

test_fires_for_a_floating_ip_whatever_the_settings[name] if {
	labelled := {"metadata": {"labels": {"node.kubernetes.io/instance-type": "small"}}}
	some name, snapshot in {
		"a controller": fixture.add(fixture.healthy, "kubernetes.cloud_controllers", [{"flags": {}}]),
		"workloads that cannot be read": fixture.missing(fixture.healthy, "kubernetes.cloud_controllers", "forbidden"),
		"a controller elsewhere": fixture.change(fixture.healthy, "kubernetes.nodes", "node-1", labelled),
	}
	found(floating(snapshot)) == {["", {"203.0.113.9"}]}
}

test_info_for_a_floating_ip_with_no_cloud_controller if found(floating(fixture.healthy)) == {["settings", {"203.0.113.9"}]}

test_fires_for_a_trunk_subport if {
	loose := fixture.change(two_ports, "openstack.ports", "storage-2", {"device_id": ""})
	uncached := json.remove(loose, ["/openstack/servers/1/addresses/storage"])
	trunk := fixture.change(uncached, "openstack.ports", "port-2", {"trunk_details": {"sub_ports": [{"port_id": "storage-2"}]}})
	found(configured(trunk, {})) == {["", {"10.0.9.12"}]}
	found(configured(trunk, {"internal-network-name": ["cluster"]})) == set()
}

test_fires_when_other_nodes_show_the_settings if {
	found(ipv4_only) == {["", {"fd00:1::12"}]}
	found(fixture.reporting(fixture.second_port(two_ports, 1), 1, ["10.0.1.11", "fd00:1::11", "10.0.9.11"])) == {["", {"10.0.9.12"}]}
}

test_fires_when_node_ip_is_refused if found(node_ip(fixture.healthy, "10.0.1.99")) == {["node-ip", set()]}

test_info_when_a_hidden_setting_may_explain_it if found(two_ports) == {["settings", {"10.0.9.12"}]}

test_quiet_when_settings_leave_it_out if {
	found(configured(two_ports, {"internal-network-name": ["cluster"]})) == set()
	found(configured(ipv4_only, {"ipv6-support-disabled": true})) == set()
}

test_node_ip_discards_only_its_own_type if {
	found(node_ip(fixture.second_port(ipv4_only, 2), "10.0.1.12")) == set()
	found(node_ip(floating(ipv4_only), "10.0.1.12")) == {["", {"203.0.113.9"}]}
	found(configured(node_ip(two_ports, "10.0.1.12,fd00:1::12"), {"public-network-name": ["storage"]})) == {["", {"10.0.9.12"}]}
}

test_quiet_for_another_spelling if found(fixture.reporting(fixture.healthy, 2, ["FD00:1:0:0::12", "10.0.1.12"])) == set()

test_fires_an_error_for_a_node_without_any_address if {
	found := rule.findings with input as fixture.change(fixture.healthy, "kubernetes.nodes", "node-2", {"status": {"addresses": []}})
	{finding.severity | some finding in found; finding.cause == "The Node has no InternalIP"} == {"error"}
}
