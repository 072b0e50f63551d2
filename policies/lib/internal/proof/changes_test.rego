package lib.internal.proof_test

import data.lib.fixture
import data.lib.internal.proof

answer(snapshot, verb, kind, id, params) := found if {
	found := proof.of({"verb": verb, "target": {"kind": kind, "id": id}, "params": params}) with input as snapshot
}

pair_on(snapshot, port_id) := answer(snapshot, "port.add-address-pair", "Port", port_id, {"ip_address": "10.244.3.0/24"})

rule_in(snapshot, group_id) := answer(snapshot, "security-group.add-rule", "SecurityGroup", group_id, {})

route_via(snapshot, destination, nexthop) := answer(snapshot, "router.add-route", "Router", "router", {
	"destination": destination,
	"nexthop": nexthop,
})

# Server 9 is on a network of its own, with no group.
bystander := fixture.change(fixture.with_neighbour(fixture.healthy), "openstack.ports", "port-9", {"security_groups": []})

# Server 8 is on our network and in our group, and is a peer's Node.
beside := object.union(
	fixture.add(fixture.add(fixture.healthy, "openstack.servers", [fixture.server(8)]), "openstack.ports", [fixture.port(8)]),
	{"peers": [fixture.peer([fixture.node(8)], [])]},
)

test_a_verb_without_a_case_is_refused if answer(fixture.healthy, "server.delete", "Server", "server-1", {}).refusal

test_a_target_that_is_not_in_the_snapshot_is_refused if pair_on(fixture.healthy, "nowhere").refusal

test_the_usual_repairs_need_no_gate if {
	every found in [
		pair_on(fixture.healthy, "port-3"), rule_in(fixture.healthy, "nodes"),
		route_via(fixture.healthy, "10.244.3.0/24", "10.0.1.13"),
	] {
		found.needs == []
		count(found.proof) > 0
	}
}

test_what_is_no_clusters_needs_a_gate if {
	pair_on(bystander, "port-9").needs == ["disruptive"]
	rule_in(fixture.with_neighbour(fixture.healthy), "nodes").needs == ["disruptive"]
	rule_in(fixture.add(fixture.healthy, "openstack.security_groups", [fixture.group("spare", [])]), "spare").needs == ["disruptive"]
}

test_it_is_no_clusters_only_if_every_list_is_known if pair_on(fixture.missing(bystander, "openstack.volumes", "failed"), "port-9").refusal

test_any_sign_of_a_node_protects_a_server if {
	every snapshot in [
		fixture.change(bystander, "openstack.ports", "port-9", {"description": "Created by cluster-api-provider-openstack cluster x"}),
		fixture.with_load_balancer(bystander, "web", {"vip_network_id": "other", "members": [["other-4", "10.0.2.19"]]}),
		fixture.with_service_group(bystander, "web", {}, {"port-9"}),
		fixture.add(fixture.change(bystander, "openstack.servers", "server-9", fixture.holding(["volume-2"])), "openstack.volumes", [
			fixture.volume(2, ["server-9"]),
		]),
		fixture.add(fixture.change(bystander, "openstack.ports", "port-9", {"security_groups": ["k3s"]}), "openstack.security_groups", [
			fixture.group("k3s", [fixture.rule({"protocol": "tcp", "port_range_min": 10250, "port_range_max": 10250})]),
		]),
	] {
		contains(pair_on(snapshot, "port-9").refusal, "may be another cluster's node")
	}
}

test_a_provider_id_alone_proves_no_server if {
	bare := {"spec": {"providerID": "openstack:///server-9"}, "status": {"addresses": []}}
	snapshot := fixture.remove(fixture.change(bystander, "kubernetes.nodes", "node-3", bare), "openstack.servers", "server-3")
	contains(pair_on(snapshot, "port-9").refusal, "only its providerID")
}

test_the_same_name_and_address_on_another_network_prove_no_server if {
	twin := fixture.change(
		fixture.change(bystander, "openstack.servers", "server-9", {"name": "node-3"}),
		"openstack.ports", "port-9", {"fixed_ips": [{"subnet_id": "other-4", "ip_address": "10.0.1.13"}]},
	)
	snapshot := fixture.change(twin, "kubernetes.nodes", "node-3", {"spec": {"providerID": "openstack:///server-9"}})
	contains(pair_on(snapshot, "port-9").refusal, "fits Node node-3 too")
}

test_a_peer_without_servers_shows_that_a_network_is_shared if {
	emptied := fixture.with_load_balancer(fixture.healthy, "old", {"members": [["subnet-4", "10.0.1.99"]]})
	ours := fixture.with_load_balancer(emptied, "web", {"members": []})
	count(answer(ours, "loadbalancer.enable", "LoadBalancer", "old", {}).proof) > 0 with data.user as fixture.named_prod
	every service in [fixture.service("web"), json.remove(fixture.service("web"), ["metadata/annotations"])] {
		shared := object.union(ours, {"peers": [fixture.peer([], [service])]})
		answer(shared, "loadbalancer.enable", "LoadBalancer", "old", {}).refusal with data.user as fixture.named_prod
	}
}

test_no_claim_outweighs_a_peer if {
	pair_on(beside, "port-8").ground == "owner" with data.user.claims as ["port-8", "server-8"]
	rule_in(beside, "nodes").ground == "owner" with data.user.claims as ["nodes"]
}

test_the_cluster_is_not_its_own_peer if {
	count(pair_on(object.union(fixture.healthy, {"peers": [fixture.peer([fixture.node(3)], [])]}), "port-3").proof) > 0
}

test_a_shared_router_takes_only_our_pod_routes if {
	route_via(beside, "10.244.3.0/24", "10.0.1.13").needs == []
	route_via(beside, "192.168.0.0/24", "10.0.1.13").refusal
	route_via(beside, "10.244.3.0/24", "10.0.1.18").refusal
	answer(beside, "router.enable", "Router", "router", {}).refusal
}

test_no_pair_takes_the_address_of_another_clusters_node if {
	answer(beside, "port.add-address-pair", "Port", "port-1", {"ip_address": "10.0.1.18"}).refusal
}

test_removing_a_route_that_works_needs_a_gate if {
	answer(fixture.healthy, "router.remove-route", "Router", "router", {"destination": "10.244.1.0/24", "nexthop": "10.0.1.11"}).needs == [
		"disruptive",
	]
}

test_removing_a_route_that_a_node_may_forward_needs_a_gate if {
	route := {"destination": "10.245.0.0/24", "nexthop": "10.0.1.11"}
	gateway := fixture.change(fixture.healthy, "openstack.ports", "port-1", {"allowed_address_pairs": [{"ip_address": route.destination}]})
	wide := {"cidrs": {"value": ["10.244.0.0/15"], "origin": "--cluster-cidr"}}
	answer(fixture.healthy, "router.remove-route", "Router", "router", route).needs == [] with data.user.cluster as wide
	answer(gateway, "router.remove-route", "Router", "router", route).needs == ["disruptive"] with data.user.cluster as wide
	virtual := fixture.change(fixture.healthy, "openstack.ports", "port-1", {"allowed_address_pairs": [{"ip_address": "10.0.1.60"}]})
	through_it := object.union(route, {"nexthop": "10.0.1.60"})
	answer(virtual, "router.remove-route", "Router", "router", through_it).needs == ["disruptive"] with data.user.cluster as wide
}

test_a_group_without_a_mark_can_be_attached_and_another_clusters_cannot if {
	plain := fixture.add(fixture.healthy, "openstack.security_groups", [fixture.group("g", [])])
	answer(plain, "port.add-security-group", "Port", "port-1", {"id": "g"}).needs == []
	marked := fixture.change(plain, "openstack.security_groups", "g", {"name": "k8s-cluster-ci-shop-secgroup-worker"})
	answer(marked, "port.add-security-group", "Port", "port-1", {"id": "g"}).refusal
}

test_a_join_by_name_and_address_is_doubted_if_the_system_uuid_differs if {
	twin := {"spec": {"providerID": "k3s://node-3"}, "status": {"nodeInfo": {"systemUUID": "another"}}}
	contains(pair_on(fixture.change(fixture.healthy, "kubernetes.nodes", "node-3", twin), "port-3").refusal, "--os-cloud")
}

with_route(snapshot, destination, keep_ours) := fixture.change(paired, "openstack.routers", "router", {"routes": routes}) if {
	paired := fixture.change(snapshot, "openstack.ports", "port-8", {"allowed_address_pairs": [{"ip_address": destination}]})
	ours := [route | keep_ours; some route in snapshot.openstack.routers[0].routes]
	routes := array.concat(ours, [{"destination": destination, "nexthop": "10.0.1.18"}])
}

unnamed := object.union(beside, {"peers": []})

test_a_pod_range_that_covers_the_addresses_of_others_is_not_routed if {
	in_subnet := fixture.change(fixture.healthy, "kubernetes.nodes", "node-3", {"spec": {"podCIDRs": ["10.0.1.0/25"]}})
	contains(route_via(in_subnet, "10.0.1.0/25", "10.0.1.13").refusal, "the subnet")
	answer(in_subnet, "port.add-address-pair", "Port", "port-3", {"ip_address": "10.0.1.0/25"}).needs == ["disruptive"]
	contains(route_via(with_route(unnamed, "10.244.2.0/23", true), "10.244.3.0/24", "10.0.1.13").refusal, "another cluster's node")
}

test_no_claim_routes_a_pod_range_that_covers_the_external_network if {
	outside := fixture.change(fixture.healthy, "kubernetes.nodes", "node-3", {"spec": {"podCIDRs": ["203.0.113.0/24"]}})
	snapshot := fixture.add(outside, "openstack.floatingips", [fixture.floating_ip("web", null)])
	contains(route_via(snapshot, "203.0.113.0/24", "10.0.1.13").refusal, "correct the pod range") with data.user.claims as ["router"]
}

test_a_wide_route_to_a_gateway_is_overridden_without_a_gate_only_by_design if {
	route_via(with_route(unnamed, "10.0.0.0/8", true), "10.244.3.0/24", "10.0.1.13").needs == []
	route_via(with_route(unnamed, "10.0.0.0/8", false), "10.244.3.0/24", "10.0.1.13").needs == ["disruptive"]
	pair_on(with_route(unnamed, "10.0.0.0/8", false), "port-3").needs == ["disruptive"]
}

test_a_pod_range_that_covers_a_peers_opens_and_removes_nothing_freely if {
	answer(beside, "security-group.add-rule", "SecurityGroup", "new:ours", {"remote_ip_prefix": "10.244.0.0/16"}).needs == ["disruptive"]
	gone := fixture.remove(beside, "openstack.ports", "port-8")
	answer(gone, "router.remove-route", "Router", "router", {"destination": "10.244.8.0/24", "nexthop": "10.0.1.18"}).ground == "owner"
}
