package lib.internal.teardown_test

import data.lib.fixture
import data.lib.internal.teardown

gone := fixture.deleted(fixture.balanced)

with_server(name, fields) := fixture.add(
	fixture.add(gone, "openstack.servers", [object.union(fixture.server(8), {"name": name})]),
	"openstack.ports", [object.union(fixture.port(8), fields)],
)

reasons(snapshot) := found if {
	signs := teardown.signs_of_life with input as snapshot with data.user as fixture.cleaning
	found := {sign.reason | some sign in signs}
}

test_a_deleted_cluster_shows_no_life if reasons(gone) == set()

test_a_running_cluster_does if {
	reasons(fixture.unseen(fixture.balanced)) == {"members of load balancers with its name", "next hops of pod routes"}
}

test_a_bystander_is_no_sign if reasons(with_server("database", {})) == set()

test_a_server_named_after_it_is if reasons(with_server("prod-md-0", {})) == {"named after it"}

test_a_vpn_route_is_no_sign if {
	vpn := with_server("vpn", {"allowed_address_pairs": [{"ip_address": "192.168.0.0/16"}]})
	route := {"destination": "192.168.0.0/16", "nexthop": "10.0.1.18"}
	reasons(json.patch(vpn, [{"op": "add", "path": "/openstack/routers/0/routes/-", "value": route}])) == set()
}

test_a_peers_node_is_no_sign if {
	reasons(object.union(with_server("prod-md-0", {}), {"peers": [fixture.peer([fixture.node(8)], [])]})) == set()
}

serving(cluster) := fixture.with_load_balancer(with_server("prod-eu-0", {}), "shop", {
	"name": $"kube_service_{cluster}_default_shop",
	"members": [["subnet-4", "10.0.1.18"]],
})

test_a_node_of_a_cluster_with_another_name_is_no_sign if reasons(serving("prod-eu")) == set()

test_a_default_name_does_not_make_it_another_clusters if reasons(serving("kubernetes")) == {"named after it"}

test_the_cluster_of_the_given_context_may_be_the_one_asked_about if {
	snapshot := object.union(with_server("prod-md-0", {}), {"peers": [fixture.peer([fixture.node(8)], [])]})
	user := object.union(fixture.cleaning, {"cleanup": {"context": "other"}})
	count(teardown.signs_of_life) == 1 with input as snapshot with data.user as user
}

test_servers_on_another_network_are_signs_elsewhere if {
	snapshot := with_server("prod-md-0", {"network_id": "other"})
	reasons(snapshot) == set()
	teardown.signs_elsewhere == {{"server": "server-8", "reason": "named after it"}} with input as snapshot
		with data.user as fixture.cleaning
}

test_a_peer_with_a_service_and_no_servers_is_hibernated if {
	snapshot := object.union(gone, {"peers": [fixture.peer([], [fixture.service("web")])]})
	teardown.hibernated == {{"peer": "other", "key": "default/web"}} with input as snapshot with data.user as fixture.cleaning
}

test_a_server_in_its_installers_group_is_a_sign if {
	group := object.union(fixture.group("masters", []), {"name": "prod-k8s-master"})
	snapshot := fixture.add(with_server("host-8", {"security_groups": ["masters"]}), "openstack.security_groups", [group])
	reasons(snapshot) == {"in the security groups that its installer made"}
}
