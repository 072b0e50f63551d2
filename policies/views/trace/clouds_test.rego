package views.trace_test

import data.lib.fixture

published := fixture.published

forwarded(snapshot, entry) := fixture.add(snapshot, "openstack.floatingips", [{
	"id": "shared", "floating_ip_address": "203.0.113.77", "router_id": "router", "port_id": null,
	"port_forwardings": [object.union({"protocol": "tcp", "internal_ip_address": "10.0.1.11"}, entry)],
}])

test_a_port_forwarding if {
	snapshot := forwarded(
		ingress(healthy, {"protocol": "tcp", "port_range_min": 22, "port_range_max": 22}),
		{"internal_port": 22, "external_port": 2222},
	)
	outcome(snapshot, "internet", "203.0.113.77", 2222) == ["delivered"]
	outcome(snapshot, "internet", "node/node-1", 22) == ["delivered"]
	outcome(snapshot, "internet", "203.0.113.77", 22) == ["blocked", "floating IP"]
}

test_a_forwarded_range_keeps_its_order if {
	snapshot := forwarded(healthy, {"internal_port_range": "80:89", "external_port_range": "8080:8089"})
	ask(snapshot, "internet", "203.0.113.77", 8083).traffic == "TCP 83"
}

test_a_floating_ip_needs_its_routers_port if {
	outcome(
		fixture.change(published, "openstack.ports", "router-port-4", {"admin_state_up": false}),
		"internet",
		web,
		0,
	) == ["blocked", "route", "pods"]
}

test_a_host_route_to_a_dead_address_is_named if {
	routed := fixture.change(
		healthy,
		"openstack.subnets",
		"subnet-4",
		{"host_routes": [{"destination": "10.244.0.0/16", "nexthop": "10.0.1.250"}]},
	)
	some hop in ask(routed, "10.244.1.5", "10.244.2.7", 80).hops
	hop.commands == [["openstack", "subnet", "unset", ["--host-route", "destination=10.244.0.0/16,gateway=10.0.1.250"], "--", "subnet-4"]]
}

test_the_groups_of_a_vip if {
	snapshot := fixture.change(published, "openstack.loadbalancers", "web", {"vip_sg_ids": ["nodes"]})
	outcome(snapshot, "internet", web, 0) == ["blocked", "VIP groups"]
	outcome(snapshot, "node/node-1", web, 0) == ["delivered"]
}

test_an_additional_vip if {
	fixed := {"subnet_id": "subnet-6", "ip_address": "fd00:1::50"}
	port := object.union(fixture.port(0), {"id": "more", "name": "ovn-lb-vip-additional-1-lb", "device_id": "", "fixed_ips": [fixed]})
	snapshot := fixture.change(amphora, "openstack.loadbalancers", "lb", {"additional_vips": [fixed], "vip_network_id": "net"})
	outcome(fixture.add(snapshot, "openstack.ports", [port]), "fd00:1::11", "fd00:1::50", 80) == ["delivered"]
}

test_members_without_weight_are_not_synced if {
	idle := fixture.replace_all(amphora, "openstack.members", [object.union(member(1), {"weight": 0})])
	some hop in ask(idle, "internet", web, 0).hops
	hop.commands == [["openstack", "loadbalancer", "member", "set", "--enable", ["--weight", 1], "--", "pool", "member-1"]]
}

test_a_private_vlan if {
	isolated := {"pvlan_type": "isolated"}
	one := fixture.change(healthy, "openstack.ports", "port-1", isolated)
	outcome(one, "node/node-1", "node/node-2", 80) == ["delivered"]
	outcome(fixture.change(one, "openstack.ports", "port-2", isolated), "node/node-1", "node/node-2", 80) == ["blocked", "private VLAN"]
}

test_ovs_delivers_without_a_pair_and_drops_the_reply if {
	answer := ask(unpaired(healthy, 2), "10.244.1.5", "10.244.2.7", 80) with data.user as fixture.flags({"firewall": "ovs"})
	[answer.verdict, answer.reply[0].step] == ["blocked", "sender"]
}

announced := fixture.add(healthy, "kubernetes.services", [{
	"metadata": {"namespace": "default", "name": "web"},
	"spec": {"type": "LoadBalancer", "ports": [{"port": 80}]},
	"status": {"loadBalancer": {"ingress": [{"ip": "10.0.1.240"}]}},
}])

test_a_virtual_ip if {
	with_client := fixture.add(announced, "openstack.ports", [fixture.port(9)])
	outcome(with_client, "10.0.1.19", web, 0) == ["blocked", "receiver"]
	outcome(
		fixture.set_pairs(fixture.set_pairs(with_client, 1, ["10.0.1.240"]), 2, ["10.0.1.240"]),
		"10.0.1.19",
		"10.0.1.240",
		80,
	) == ["delivered"]
}
