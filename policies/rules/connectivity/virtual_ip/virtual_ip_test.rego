package rules.connectivity.virtual_ip_test

import data.lib.fixture
import data.rules.connectivity.virtual_ip as rule

found(snapshot) := fixture.outline(findings) if {
	findings := rule.findings with input as snapshot
	not contains(json.marshal(findings), "undefined")
}

running(snapshot, image, settings) := fixture.add(snapshot, "kubernetes.daemonsets", [{
	"metadata": {"namespace": "kube-system", "name": "announcer"},
	"spec": {"template": {"spec": {"containers": [{"name": "announcer", "image": image, "settings": settings}]}}},
}])

showing(snapshot, address) := fixture.add(snapshot, "kubernetes.services", [{
	"metadata": {"namespace": "default", "name": "web"},
	"spec": {"type": "LoadBalancer", "ports": [{"port": 80, "protocol": "TCP"}]},
	"status": {"loadBalancer": {"ingress": [{"ip": address}]}},
}])

speaker := running(fixture.healthy, "quay.io/metallb/speaker:v0.14.9", {})

metallb := showing(speaker, "10.0.1.240")

paired(snapshot, node_numbers, range) := fixture.replace_all(snapshot, "openstack.ports", [object.union(port, pairs) |
	some port in snapshot.openstack.ports
	chosen := {$"port-{n}" | some n in node_numbers}
	pairs := {"allowed_address_pairs": [{"ip_address": range, "mac_address": port.mac_address} | port.id in chosen]}
])

reserved(snapshot, name) := fixture.add(snapshot, "openstack.ports", [object.union(fixture.port(0), {
	"id": "reserved", "name": name, "device_id": "", "device_owner": "", "allowed_address_pairs": [],
	"fixed_ips": [{"subnet_id": "subnet-4", "ip_address": "10.0.1.240"}],
})])

public(snapshot) := fixture.add(reserved(snapshot, "vip"), "openstack.floatingips", [object.union(
	fixture.floating_ip("web", "reserved"),
	{"fixed_ip_address": "10.0.1.240"},
)])

labelled(snapshot, n, label) := fixture.change(snapshot, "kubernetes.nodes", $"node-{n}", {"metadata": {"labels": {label: ""}}})

with_control_plane := labelled(fixture.healthy, 1, "node-role.kubernetes.io/control-plane")

add := "port.add-address-pair"

test_fires_for_missing_pairs[name] if {
	some name, [snapshot, want] in {
		"no node": [metallb, ["web", "error", [add, add, add]]],
		"one node of three": [paired(metallb, {1, 2}, "10.0.1.240"), ["web", "error", [add]]],
		"not the excluded node": [labelled(metallb, 1, "node.kubernetes.io/exclude-from-external-load-balancers"), ["web", "error", [add, add]]],
		"shown by its floating IP": [public(showing(speaker, "203.0.113.7")), ["web", "error", [add, add, add]]],
		"no known announcer": [paired(showing(fixture.healthy, "10.0.1.240"), {1, 2}, "10.0.1.240"), ["web", "error", [$"{add} disruptive"]]],
		"keepalived": [paired(fixture.healthy, {1, 2}, "10.0.1.240"), ["cluster-v4", "warning", [$"{add} disruptive"]]],
		"OpenShift's API": [reserved(with_control_plane, "prod-x7k2p-api-port"), ["cluster-v4", "error", [add]]],
		"kube-vip's API": [
			running(with_control_plane, "ghcr.io/kube-vip/kube-vip:v1.0.0", {"cp_enable": "true", "address": "10.0.1.240"}),
			["cluster-v4", "error", [add]],
		],
	}
	found(snapshot) == [want]
}

test_quiet[name] if {
	some name, snapshot in {
		"healthy": fixture.published,
		"a pair on every node": paired(metallb, {1, 2, 3}, "10.0.1.240"),
		"a pair for the pool": paired(metallb, {1, 2, 3}, "10.0.1.240/28"),
		"only the workers announce": paired(labelled(metallb, 1, "node-role.kubernetes.io/control-plane"), {2, 3}, "10.0.1.240"),
		"k3s shows a node's own address": showing(speaker, "10.0.1.12"),
		"announced by BGP": showing(speaker, "192.0.2.9"),
		"one node's own second address": paired(fixture.healthy, {1}, "10.0.1.240"),
		"one node of three holds a reserved address": reserved(paired(fixture.healthy, {1}, "10.0.1.240"), "vip"),
		"two proxies hold it": fixture.add(showing(fixture.healthy, "10.0.1.240"), "openstack.ports", [object.union(
			fixture.port(9),
			{"allowed_address_pairs": [{"ip_address": "10.0.1.240"}]},
		)]),
	}
	found(snapshot) == []
}

test_an_address_that_neutron_gave_to_another_server if {
	found(fixture.add(showing(speaker, "10.0.1.19"), "openstack.ports", [fixture.port(9)])) == [["web", "", []]]
}

test_a_full_port_gets_no_more_pairs if {
	full := fixture.set_pairs(metallb, 1, [$"10.9.{n}.0/24" | some n in numbers.range(1, 10)])
	found(full) == [["web", "error", []]]
}

test_a_public_address_needs_a_rule_for_the_internet if {
	snapshot := public(paired(metallb, {1, 2, 3}, "10.0.1.240"))
	"security-group.add-rule disruptive" in found(snapshot)[0][2]
	found(fixture.set_ingress(snapshot, [{"remote_ip_prefix": "198.51.100.0/24"}])) == []
}
