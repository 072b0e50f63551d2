package lib.flows_test

import data.lib.fixture
import data.lib.flows
import data.lib.reach

cluster := fixture.change(
	fixture.healthy,
	"kubernetes.nodes",
	"node-1",
	{"metadata": {"labels": {"node-role.kubernetes.io/control-plane": ""}}},
)

test_the_worked_example if {
	found := flows.node with input as cluster
	some flow in found
	[flow.name, flow.need.direction] == ["kubelet", "ingress"]
	[flow.peer, flow.severity, flow.ports] == ["the control plane", "error", {"port-1": "node-1", "port-2": "node-2", "port-3": "node-3"}]
	[flow.need.peers, flow.need.traffic] == [["10.0.1.11/32"], [reach.traffic("tcp", 10250, 10250)]]
	[[entry.range, entry.essential] | some entry in flow.admit] == [["10.0.1.11/32", true]]
}

judged(rules) := {finding.key | some finding in found; finding.subject.name == "node-1"} if {
	v6 := [{"ethertype": "IPv6"}, {"remote_ip_prefix": "10.0.1.0/24"}]
	found := flows.judge(flows.pod, "pod traffic").findings with input as fixture.set_ingress(fixture.healthy, array.concat(v6, rules))
}

test_other_protocols_are_noted_only_where_tcp_and_udp_pass if {
	judged([]) == {"port-1 ingress IPv4 error"}
	from_pods := [{"protocol": protocol, "remote_ip_prefix": "10.244.0.0/16"} | some protocol in ["tcp", "udp"]]
	judged(from_pods) == {"port-1 ingress IPv4 info"}
	judged([{"remote_ip_prefix": "10.244.0.0/16"}]) == set()
}

sources(snapshot) := {entry.range |
	some flow in found
	flow.name == "API server"
	flow.need.direction == "ingress"
	some entry in flow.admit
} if {
	found := flows.node with input as snapshot
}

test_a_subnet_stands_for_the_nodes_only_while_no_other_server_is_on_it if {
	sources(cluster) == {"10.0.1.0/24"}
	with_bastion := fixture.add(fixture.add(cluster, "openstack.servers", [fixture.server(9)]), "openstack.ports", [fixture.port(9)])
	sources(with_bastion) == {"10.0.1.11/32", "10.0.1.12/31"}
}

test_a_joining_node_is_judged_but_is_no_peer if {
	new := {"metadata": {"creationTimestamp": fixture.just_now}, "status": {"conditions": []}}
	found := flows.pod with input as fixture.change(fixture.healthy, "kubernetes.nodes", "node-3", new)
	every flow in found {
		flow.ports["port-3"]
		not "10.244.3.0/24" in flow.need.peers
		not "10.0.1.13/32" in flow.need.peers
	}
}
