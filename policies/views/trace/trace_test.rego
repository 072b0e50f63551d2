package views.trace_test

import data.lib.fixture
import data.views.trace as view

end(text) := {"kind": "internet", "name": ""} if {
	text == "internet"
} else := {"kind": kind, "name": trim_prefix(text, $"{kind}/")} if {
	kind := split(text, "/")[0]
	kind != text
} else := {"kind": "address", "name": text}

ask(snapshot, from, to, port) := answer if {
	answer := view.answer({"from": end(from), "to": end(to), "protocol": "", "port": port}) with input as snapshot
}

# The verdict and the steps that do not pass, provided that every blocker has a fix and every text is whole.
outcome(snapshot, from, to, port) := array.concat([answer.verdict], steps) if {
	answer := ask(snapshot, from, to, port)
	not contains(json.marshal(answer), "undefined")
	[hop | some hop in answer.hops; hop.verdict == "blocked"; not hop.fix] == []
	steps := [hop.step | some hop in answer.hops; hop.verdict != "pass"]
}

healthy := fixture.healthy

egress := array.slice(healthy.openstack.security_groups[0].security_group_rules, 0, 2)

with_rules(snapshot, rules) := fixture.change(snapshot, "openstack.security_groups", "nodes", fixture.group("nodes", rules))

ingress(snapshot, fields) := with_rules(snapshot, array.concat(egress, [fixture.rule(fields)]))

router(fields) := fixture.change(healthy, "openstack.routers", "router", fields)

routes := healthy.openstack.routers[0].routes

also_route(destination, nexthop) := router({"routes": array.concat(routes, [{"destination": destination, "nexthop": nexthop}])})

unrouted := router({"routes": [route | some route in routes; route.destination != "10.244.2.0/24"]})

unpaired(snapshot, n) := fixture.change(snapshot, "openstack.ports", $"port-{n}", {"allowed_address_pairs": []})

by_group := ingress(healthy, {"remote_group_id": "nodes"})

floating(snapshot, port, address) := fixture.add(snapshot, "openstack.floatingips", [{
	"id": "fip", "floating_ip_address": "203.0.113.9", "router_id": "router",
	"port_id": port, "fixed_ip_address": address,
}])

octavia(id, fields) := object.union({"id": id, "name": id, "admin_state_up": true, "provisioning_status": "ACTIVE", "tags": []}, fields)

member(n) := octavia($"member-{n}", {
	"pool_id": "pool", "address": $"10.0.1.1{n}", "protocol_port": 30080,
	"weight": 1, "subnet_id": "subnet-4", "operating_status": "NO_MONITOR",
})

balanced(provider) := object.union(floating(healthy, "vip", "10.0.1.50"), {
	"kubernetes": {"services": [{
		"metadata": {"namespace": "default", "name": "web", "annotations": {"loadbalancer.openstack.org/load-balancer-id": "lb"}},
		"spec": {"type": "LoadBalancer", "clusterIPs": ["10.96.0.9"], "ports": [{"port": 80, "nodePort": 30080}]},
	}]},
	"openstack": {
		"ports": array.concat(healthy.openstack.ports, [object.union(fixture.port(0), {
			"id": "vip", "name": "ovn-lb-vip-lb", "device_id": "", "device_owner": "",
			"fixed_ips": [{"subnet_id": "subnet-4", "ip_address": "10.0.1.50"}],
		})]),
		"loadbalancers": [octavia("lb", {"provider": provider, "vip_address": "10.0.1.50", "vip_port_id": "vip", "vip_subnet_id": "subnet-4"})],
		"listeners": [octavia("listener", {"protocol": "TCP", "protocol_port": 80, "default_pool_id": "pool", "loadbalancers": [{"id": "lb"}]})],
		"pools": [octavia("pool", {"loadbalancers": [{"id": "lb"}]})],
		"members": [member(1), member(2), member(3)],
	},
})

amphora := balanced("amphora")

web := "service/default/web"

vxlan := {"metadata": {"annotations": {"flannel.alpha.coreos.com/backend-type": "vxlan"}}}

flannel(snapshot) := fixture.replace_all(snapshot, "kubernetes.nodes", [object.union(node, vxlan) |
	some node in snapshot.kubernetes.nodes
])

test_pod_to_pod if outcome(healthy, "10.244.1.5", "10.244.2.7", 0) == ["delivered"]

test_pod_to_node_over_ipv6 if outcome(healthy, "fd00:244:0:1::5", "node/node-2", 80) == ["delivered"]

test_within_one_node if outcome(with_rules(healthy, []), "10.244.1.5", "node/node-1", 80) == ["delivered"]

test_every_blocker if {
	snapshot := with_rules(unpaired(unpaired(unrouted, 1), 2), [])
	outcome(snapshot, "10.244.1.5", "10.244.2.7", 80) == ["blocked", "sender", "egress", "route", "ingress", "receiver"]
}

test_a_second_next_hop if {
	outcome(also_route("10.244.2.0/24", "10.0.1.99"), "10.244.1.5", "10.244.2.7", 80) == ["blocked", "route"]
}

test_a_longer_prefix if {
	outcome(also_route("10.244.2.0/25", "10.0.1.13"), "10.244.1.5", "10.244.2.7", 80) == ["blocked", "route"]
}

test_beside_a_longer_prefix if {
	outcome(also_route("10.244.2.0/25", "10.0.1.13"), "10.244.1.5", "10.244.2.200", 80) == ["delivered"]
}

test_a_router_that_is_down if {
	outcome(router({"admin_state_up": false}), "node/node-1", "10.244.2.7", 80) == ["blocked", "route"]
}

test_a_routers_port_that_is_down if {
	snapshot := fixture.change(healthy, "openstack.ports", "router-port-4", {"admin_state_up": false})
	outcome(snapshot, "node/node-1", "10.244.2.7", 80) == ["blocked", "route"]
}

test_one_port_of_all if {
	snapshot := ingress(healthy, {"protocol": "tcp", "port_range_min": 22, "port_range_max": 22})
	outcome(snapshot, "node/node-1", "node/node-2", 0) == ["blocked", "ingress"]
}

test_a_remote_group_on_ovn if outcome(by_group, "10.244.1.5", "10.244.2.7", 80) == ["blocked", "ingress"]

test_a_remote_group_on_an_unknown_firewall if {
	snapshot := fixture.remove(by_group, "openstack.ports", "metadata-port")
	outcome(snapshot, "10.244.1.5", "10.244.2.7", 80) == ["unknown", "ingress"]
}

test_a_remote_group_that_both_firewalls_match if {
	snapshot := fixture.remove(by_group, "openstack.ports", "metadata-port")
	outcome(snapshot, "node/node-1", "10.244.2.7", 80) == ["delivered"]
}

test_a_group_that_cannot_be_read if {
	snapshot := fixture.change(healthy, "openstack.ports", "port-2", {"security_groups": ["x"]})
	outcome(snapshot, "node/node-1", "node/node-2", 80) == ["unknown", "ingress"]
}

test_an_address_that_no_port_has if outcome(healthy, "node/node-1", "10.0.1.77", 80) == ["blocked", "route"]

test_an_unknown_pod_network if {
	outcome(router({"routes": []}), "10.244.1.5", "10.244.2.7", 80) == ["unknown", "pod network"]
}

test_a_tunnel_needs_no_route_or_pair if {
	outcome(flannel(unpaired(unrouted, 1)), "10.244.1.5", "10.244.2.7", 80) == ["delivered"]
}

test_a_tunnel_needs_its_own_port if {
	snapshot := flannel(ingress(healthy, {"protocol": "tcp"}))
	outcome(snapshot, "10.244.1.5", "10.244.2.7", 80) == ["blocked", "ingress"]
}

test_a_pod_is_masqueraded_to_the_internet if {
	outcome(unpaired(healthy, 1), "10.244.1.5", "internet", 443) == ["delivered"]
}

test_no_external_gateway if {
	outcome(router({"external_gateway_info": null}), "node/node-1", "198.51.100.7", 443) == ["blocked", "gateway"]
}

test_no_translation if {
	snapshot := router({"external_gateway_info": {"enable_snat": false}})
	outcome(snapshot, "node/node-1", "internet", 443) == ["blocked", "gateway"]
}

test_a_private_address_elsewhere if outcome(healthy, "node/node-1", "192.168.7.7", 443) == ["unknown", "gateway"]

test_no_floating_ip if outcome(healthy, "internet", "node/node-1", 22) == ["blocked", "floating IP", "ingress"]

test_a_floating_ip if {
	outcome(floating(ingress(healthy, {}), "port-1", "10.0.1.11"), "internet", "203.0.113.9", 22) == ["delivered"]
}

test_a_floating_ip_from_inside if {
	outcome(floating(healthy, "port-1", "10.0.1.11"), "node/node-2", "203.0.113.9", 22) == ["blocked", "ingress"]
}

test_a_floating_ip_on_no_port if {
	outcome(floating(healthy, null, null), "internet", "203.0.113.9", 22) == ["blocked", "floating IP"]
}

test_amphora if outcome(amphora, "internet", web, 0) == ["delivered"]

test_a_load_balancer_by_its_address if outcome(amphora, "198.51.100.7", "203.0.113.9", 80) == ["delivered"]

test_ovn_keeps_the_client if outcome(balanced("ovn"), "internet", web, 0) == ["blocked", "node port"]

test_ovn_from_the_subnet if outcome(balanced("ovn"), "node/node-1", web, 0) == ["delivered"]

test_another_port if outcome(amphora, "internet", web, 81) == ["blocked", "listener"]

test_outside_the_allowed_cidrs if {
	snapshot := fixture.change(amphora, "openstack.listeners", "listener", {"allowed_cidrs": ["198.51.100.0/24"]})
	outcome(snapshot, "internet", web, 0) == ["blocked", "listener"]
}

test_within_the_allowed_cidrs if {
	snapshot := fixture.change(amphora, "openstack.listeners", "listener", {"allowed_cidrs": ["198.51.100.0/24"]})
	outcome(snapshot, "198.51.100.7", web, 0) == ["delivered"]
}

test_an_empty_pool if {
	outcome(fixture.replace_all(amphora, "openstack.members", []), "internet", web, 0) == ["blocked", "pool"]
}

test_an_old_node_port if {
	snapshot := fixture.change(amphora, "openstack.members", "member-2", {"protocol_port": 31000})
	outcome(snapshot, "internet", web, 0) == ["blocked", "member"]
}

test_a_dead_member if {
	snapshot := fixture.change(amphora, "openstack.members", "member-2", {"address": "10.0.1.99"})
	outcome(snapshot, "internet", web, 0) == ["blocked", "member"]
}

test_a_dead_member_that_the_monitor_took_out if {
	snapshot := fixture.change(amphora, "openstack.members", "member-2", {"address": "10.0.1.99", "operating_status": "ERROR"})
	outcome(snapshot, "internet", web, 0) == ["delivered"]
}

test_members_that_cannot_be_read if {
	snapshot := fixture.missing(amphora, "openstack.members", "forbidden")
	outcome(snapshot, "internet", web, 0) == ["unknown", "load balancer"]
}

test_nodes_need_no_octavia if {
	snapshot := fixture.missing(amphora, "openstack.loadbalancers", "forbidden")
	outcome(snapshot, "node/node-1", "node/node-2", 0) == ["delivered"]
}

test_a_service_that_waits if {
	snapshot := fixture.replace_all(amphora, "openstack.loadbalancers", [])
	outcome(snapshot, "internet", web, 0) == ["blocked", "service"]
}

test_a_cluster_ip if outcome(amphora, "10.244.1.5", "10.96.0.9", 0) == ["unknown", "service"]

test_a_missing_route_back_is_named if {
	answer := ask(unrouted, "10.244.2.7", "10.244.1.5", 80)
	answer.verdict == "blocked"
	fixture.advice(answer.reply[0]) == "openstack router add route --route destination=10.244.2.0/24,gateway=10.0.1.12 router"
}

test_an_address_on_two_nodes_is_ambiguous if {
	twice := fixture.change(healthy, "kubernetes.nodes", "node-3", {"spec": {"podCIDRs": ["10.244.2.0/24"]}})
	ask(twice, "node/node-1", "10.244.2.7", 0).refusal.candidates == ["node/node-2", "node/node-3"]
}

test_bad_ends_are_refused if {
	ask(healthy, "node/node-9", "internet", 0).refusal.candidates == ["node/node-1", "node/node-2", "node/node-3"]
	ask(amphora, "internet", "service/web", 0).refusal.candidates == [web]
	contains(ask(healthy, "10.0.1.11", "fd00:1::12", 0).refusal.problem, "family")
	contains(ask(healthy, "10.0.1.77", "internet", 0).refusal.problem, "no port or node")
}

test_a_pod_address_that_no_node_has if outcome(healthy, "10.244.1.5", "10.244.9.5", 80) == ["blocked", "route"]

test_a_stopped_server if {
	snapshot := fixture.change(amphora, "openstack.servers", "server-2", {"status": "SHUTOFF"})
	outcome(snapshot, "node/node-1", "node/node-2", 80) == ["blocked", "server"]
	outcome(snapshot, "internet", web, 0) == ["blocked", "server"]
}

test_the_rule_that_admits_it_all_is_named if {
	partial := fixture.rule({"direction": "egress", "remote_ip_prefix": "10.244.0.0/16"})
	answer := ask(with_rules(healthy, array.concat([partial], egress)), "node/node-1", "internet", 443)
	answer.hops[1].detail == "admits all traffic to anywhere"
}

test_the_calico_pool_of_the_target_decides_on_a_tunnel if {
	calico := fixture.add_daemonset(healthy, "calico-node", {"settings": {"USE_POD_CIDR": "true"}})
	snapshot := fixture.add(calico, "kubernetes.calico_ippools", [
		{"spec": {"cidr": "10.244.0.0/23"}},
		{"spec": {"cidr": "10.244.2.0/24", "vxlanMode": "Always"}},
		{"spec": {"cidr": "10.244.3.0/24", "ipipMode": "Always"}},
	])
	tunnels := {to: [hop.detail | some hop in ask(snapshot, from, to, 80).hops; hop.step == "tunnel"] |
		some [from, to] in [["10.244.1.5", "10.244.2.7"], ["10.244.1.5", "10.244.3.7"], ["10.244.2.7", "10.244.1.5"]]
	}
	contains(tunnels["10.244.2.7"][0], "UDP 4789")
	not contains(tunnels["10.244.3.7"][0], "UDP")
	count(tunnels["10.244.3.7"]) == 1
	tunnels["10.244.1.5"] == []
}
