package rules.connectivity.pod_traffic_test

import data.lib.fixture
import data.rules.connectivity.pod_traffic as rule

ipv6 := {"ethertype": "IPv6"}

from_nodes := {"remote_ip_prefix": "10.0.1.0/24"}

from_pods(fields) := object.union({"remote_ip_prefix": "10.244.0.0/16"}, fields)

with_rules(rules) := fixture.set_ingress(fixture.healthy, array.concat([ipv6], rules))

no_pods := with_rules([from_nodes])

admitted(snapshot) := {action.params.remote_ip_prefix | some finding in found; some action in finding.actions} if {
	found := rule.findings with input as snapshot
}

severities(snapshot) := [finding.severity | some finding in found] if found := rule.findings with input as snapshot

test_fires_once_for_each_node if {
	severities(no_pods) == ["error", "error", "error"]
	some finding in rule.findings with input as no_pods
	finding.message == "port node-1 blocks TCP and UDP from other nodes' pods (such as 10.244.2.0/24)"
}

test_admits_no_more_than_is_known_to_be_ours if {
	admitted(no_pods) == {"10.244.1.0/24", "10.244.2.0/23"}
	admitted(no_pods) == {"10.244.0.0/16"} with data.user as fixture.flags({"cidrs": ["10.244.0.0/16"]})

	no_nodes := with_rules([from_pods({})])
	admitted(no_nodes) == {"10.0.1.0/24"}
	crowded := fixture.add(fixture.add(no_nodes, "openstack.ports", [fixture.port(9)]), "openstack.servers", [fixture.server(9)])
	admitted(crowded) == {"10.0.1.11/32", "10.0.1.12/31"}
}

test_a_range_that_holds_more_than_pods_is_disruptive[cidr] if {
	some cidr, needs in {"10.244.0.0/16": [], "10.0.0.0/8": ["disruptive"]}
	found := rule.findings with input as no_pods with data.user as fixture.flags({"cidrs": [cidr]})
	{action.needs | some finding in found; some action in finding.actions; action.params.remote_ip_prefix == cidr} == {needs}
}

test_fires_on_egress if {
	snapshot := fixture.replace_all(fixture.healthy, "openstack.security_groups", [fixture.group("nodes", [
		fixture.rule({}), fixture.rule(ipv6), fixture.rule({"direction": "egress"}),
	])])
	found := rule.findings with input as snapshot
	{finding.key | some finding in found} == {$"port-{n} egress IPv6 error" | some n in [1, 2, 3]}
}

test_other_protocols_are_info if {
	snapshot := with_rules([from_nodes, from_pods({"protocol": "tcp"}), from_pods({"protocol": "17"})])
	severities(snapshot) == ["info", "info", "info"]
}

test_a_remote_group_depends_on_the_firewall if {
	ovn := with_rules([{"remote_group_id": "nodes"}])
	severities(ovn) == ["error", "error", "error"]
	unknown := fixture.remove(ovn, "openstack.ports", "metadata-port")
	severities(unknown) == ["warning", "warning", "warning"]
	admitted(unknown) == set()
	severities(unknown) == [] with data.user as fixture.flags({"firewall": "ovs"})
}

test_fires_once_for_a_port_or_router_that_is_down[id] if {
	some id, source in {"port-2": "openstack.ports", "router-port-4": "openstack.ports", "router": "openstack.routers"}
	count(rule.findings) == 1 with input as fixture.change(fixture.healthy, source, id, {"admin_state_up": false})
}

test_skipped_for_an_unreadable_group if {
	snapshot := fixture.change(fixture.healthy, "openstack.ports", "port-2", {"security_groups": ["hidden"]})
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 1 with input as snapshot
}

test_quiet_when_healthy if {
	rule.findings == set() with input as fixture.healthy
	rule.skipped == set() with input as fixture.healthy
}

test_quiet_on_the_others_while_a_node_joins if {
	per_node := with_rules([from_nodes, {"remote_ip_prefix": "10.244.1.0/24"}, {"remote_ip_prefix": "10.244.2.0/24"}])
	severities(per_node) == ["error", "error"]
	joining := {"metadata": {"creationTimestamp": fixture.just_now}, "status": {"conditions": []}}
	severities(fixture.change(per_node, "kubernetes.nodes", "node-3", joining)) == []
}
