package lib.internal.gates_test

import data.lib.fixture
import data.lib.internal.gates

attach(n, id) := {"verb": "port.add-security-group", "target": {"kind": "Port", "id": $"port-{n}"}, "params": {"id": id}}

allow(id, fields) := {
	"verb": "security-group.add-rule", "target": {"kind": "SecurityGroup", "id": id},
	"params": object.union({"direction": "ingress", "ethertype": "IPv4"}, fields),
}

pair(n, address) := {"verb": "port.add-address-pair", "target": {"kind": "Port", "id": $"port-{n}"}, "params": {"ip_address": address}}

route(verb, destination, nexthop) := {
	"verb": $"router.{verb}-route", "target": {"kind": "Router", "id": "router"},
	"params": {"destination": destination, "nexthop": nexthop},
}

tcp(number, fields) := object.union({"protocol": "tcp", "port_range_min": number, "port_range_max": number}, fields)

reasons(snapshot, actions) := found if found := gates.reasons(actions) with input as snapshot

gated(snapshot, actions) := object.keys(reasons(snapshot, actions))

reason(snapshot, action) := reasons(snapshot, {"a": action}).a

groups(snapshot, n, ids) := fixture.change(snapshot, "openstack.ports", $"port-{n}", {"security_groups": ids})

with_group(snapshot, id, rules) := fixture.add(snapshot, "openstack.security_groups", [fixture.group(id, [fixture.rule(each) |
	some each in rules
])])

spec(snapshot, n, fields) := fixture.change(snapshot, "kubernetes.nodes", $"node-{n}", {"spec": fields})

egress := [{"direction": "egress"}, {"direction": "egress", "ethertype": "IPv6"}]

rebuilt := groups(with_group(fixture.healthy, "default", egress), 3, ["default"])

unrouted := fixture.set_pairs(fixture.remove_routes(fixture.healthy, "10.244.3."), 3, [])

closed := fixture.set_ingress(fixture.healthy, [])

test_the_usual_repairs_need_no_gate if {
	gated(rebuilt, {"group": attach(3, "nodes")}) == set()
	gated(unrouted, {"pair": pair(3, "10.244.3.0/24"), "route": route("add", "10.244.3.0/24", "10.0.1.13")}) == set()
	gated(closed, {"rule": allow("new:own", {"remote_ip_prefix": "10.0.1.0/24"}), "group": attach(1, "new:own")}) == set()
}

test_an_unknown_verb_is_gated if reason(fixture.healthy, {"verb": "port.open", "target": {"kind": "Port", "id": "port-1"}})

test_an_unknown_list_is_gated if reason(fixture.missing(unrouted, "openstack.servers", "failed"), pair(3, "10.244.3.0/24"))

test_only_a_nodes_own_ranges_are_paired_and_routed if {
	actions := {
		"neighbour": pair(3, "10.244.2.0/24"), "gateway": pair(3, "10.0.1.1"), "half": pair(3, "0.0.0.0/1"),
		"diversion": route("add", "10.244.2.0/25", "10.0.1.13"), "vpn": route("add", "192.168.0.0/16", "10.0.1.13"),
		"mac": object.union(pair(3, "10.244.3.0/24"), {"params": {"mac_address": "fa:16:3e:00:00:01"}}),
	}
	gated(unrouted, actions) == object.keys(actions)
}

test_a_rule_is_judged_by_what_it_newly_admits if {
	gated(fixture.set_ingress(fixture.healthy, [tcp(80, {"remote_ip_prefix": "192.0.2.0/24"})]), {
		"admitted already": allow("nodes", tcp(80, {"remote_ip_prefix": "192.0.2.0/25"})),
		"needed": allow("nodes", tcp(22, {"remote_group_id": "nodes"})),
		"half of the world": allow("nodes", tcp(22, {"remote_ip_prefix": "0.0.0.0/1"})),
		"one ICMP code": allow("nodes", {"protocol": "icmp", "port_range_min": 3, "port_range_max": 4, "remote_ip_prefix": "192.0.2.0/24"}),
		"hidden members": allow("nodes", tcp(22, {"remote_group_id": "of another project"})),
	}) == {"half of the world", "one ICMP code", "hidden members"}
}

test_a_gated_rule_does_not_gate_the_others if {
	gated(closed, {
		"needed": allow("new:own", {"remote_ip_prefix": "10.0.1.0/24"}), "group": attach(1, "new:own"),
		"wide": allow("new:own", {"remote_ip_prefix": "10.0.0.0/8"}),
	}) == {"wide"}
}

test_a_group_brings_its_rules if {
	wide := with_group(fixture.healthy, "ssh", [tcp(22, {"remote_ip_prefix": "128.0.0.0/1"})])
	contains(reason(groups(groups(wide, 1, ["nodes", "ssh"]), 2, ["nodes", "ssh"]), attach(3, "ssh")), "TCP 22 from 128.0.0.0/1")
}

test_a_group_brings_the_trust_of_other_ports if {
	both := with_group(with_group(fixture.with_neighbour(fixture.healthy), "clients", []), "db", [tcp(5432, {"remote_group_id": "clients"})])
	contains(reason(groups(both, 9, ["db"]), attach(3, "clients")), "TCP 5432 from 10.0.1.13/32 on port node-9")
}

test_a_shared_group_has_ports_that_cannot_be_seen if {
	shared := fixture.add(rebuilt, "openstack.rbac_policies", [{"id": "grant", "object_id": "nodes", "object_type": "security_group"}])
	contains(reason(shared, attach(3, "nodes")), "other projects")
}

test_what_a_machine_declares_needs_no_gate if {
	public := fixture.set_ingress(fixture.cluster_api("v1beta1"), [tcp(6443, {})])
	gated(groups(with_group(public, "default", egress), 1, ["default"]), {"a": attach(1, "nodes")}) == set()
	contains(reason(groups(public, 1, []), attach(1, "nodes")), "no security group at all")
}

test_in_an_overlay_only_the_siblings_group_may_admit_everything_among_nodes if {
	by_group := fixture.set_ingress(fixture.with_second_subnet(fixture.healthy), [{"remote_group_id": "nodes"}])
	lost := groups(with_group(by_group, "default", egress), 3, ["default"])
	gated(lost, {"usual": attach(3, "nodes"), "ssh": allow("default", tcp(22, {"remote_ip_prefix": "10.0.1.11/32"}))}) == {"ssh"}
}

test_signs_on_the_node[sign] if {
	some sign, snapshot in {
		"is cordoned": spec(unrouted, 3, {"unschedulable": true}),
		"has the taint acme.example/hold": spec(unrouted, 3, {"taints": [{"key": "acme.example/hold", "effect": "NoSchedule"}]}),
		"is locked": fixture.change(unrouted, "openstack.servers", "server-3", {"locked": true}),
		"is paused": fixture.change(unrouted, "openstack.servers", "server-3", {"status": "PAUSED"}),
	}
	found := reasons(snapshot, {
		"pair": pair(3, "10.244.3.0/24"), "route": route("add", "10.244.3.0/24", "10.0.1.13"),
		"hole": route("remove", "10.244.3.7/32", "10.0.1.99"), "another node": pair(2, "10.244.2.0/25"),
	})
	{key | some key, text in found; contains(text, sign)} == {"pair", "route", "hole"}
	count(found) == 3
}

test_routine_and_pool_taints_are_no_sign if {
	reserved := {"taints": [{"key": "gpu", "effect": "NoSchedule"}, {"key": "node.kubernetes.io/unreachable", "effect": "NoExecute"}]}
	gated(spec(spec(rebuilt, 2, reserved), 3, reserved), {"a": attach(3, "nodes")}) == set()
}

test_a_group_in_place_of_the_siblings_is_a_sign if {
	swapped := groups(with_group(fixture.healthy, "cage", array.concat(egress, [tcp(22, {"remote_ip_prefix": "10.0.0.0/8"})])), 3, ["cage"])
	contains(reason(swapped, attach(3, "nodes")), "has security group cage in place of nodes")
}

test_most_nodes_can_be_isolated_at_once if {
	rules := array.concat(egress, [tcp(22, {"remote_ip_prefix": "10.0.0.0/8"})])
	declared := with_group(fixture.cluster_api("v1beta1"), "cage", rules)
	contains(reason(groups(groups(declared, 2, ["cage"]), 3, ["cage"]), attach(3, "nodes")), "in place of nodes")
	named := groups(groups(groups(with_group(fixture.healthy, "quarantine", rules), 1, ["quarantine"]), 2, ["quarantine"]), 3, ["quarantine"])
	contains(reason(named, attach(3, "nodes")), "has security group quarantine")
}

test_a_group_that_shuts_out_the_nodes_is_a_sign_without_siblings if {
	alone := fixture.change(fixture.healthy, "kubernetes.nodes", "node-3", {"metadata": {"labels": {"kops.k8s.io/instancegroup": "one"}}})
	contains(reason(groups(with_group(alone, "cage", [tcp(22, {})]), 3, ["cage"]), attach(3, "nodes")), "shuts out the other nodes")
}

test_the_other_ports_do_not_let_an_isolated_node_back_in if {
	from_subnet := allow("nodes", {"remote_ip_prefix": "10.0.1.0/24"})
	contains(reason(groups(with_group(closed, "cage", egress), 3, ["cage"]), from_subnet), "10.0.1.13/32")

	# It cannot send.
	not reason(groups(with_group(closed, "cage", []), 3, ["cage"]), from_subnet)
}

test_a_cordon_gates_other_ports_only_if_they_single_the_node_out if {
	actions := {"rule": allow("new:own", {"remote_ip_prefix": "10.0.1.0/24"}), "group": attach(1, "new:own")}
	listed := fixture.set_ingress(fixture.healthy, [{"remote_ip_prefix": $"10.0.1.1{n}/32"} | some n in [1, 2]])
	gated(spec(listed, 3, {"unschedulable": true}), actions) == {"group"}
	gated(spec(closed, 3, {"unschedulable": true}), actions) == set()
}
