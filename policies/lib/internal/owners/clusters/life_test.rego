package lib.internal.owners.clusters_test

import data.lib.fixture
import data.lib.internal.owners.clusters

gone := fixture.deleted(fixture.balanced)

with_server(name, fields) := fixture.add(
	fixture.add(gone, "openstack.servers", [object.union(fixture.server(8), {"name": name})]),
	"openstack.ports", [object.union(fixture.port(8), fields)],
)

judged(snapshot, user) := found if found := clusters.life(clusters.to_clean) with input as snapshot with data.user as user

state(snapshot) := judged(snapshot, fixture.cleaning).state

says(snapshot, text) if contains(judged(snapshot, fixture.cleaning).evidence[_], text)

with_peer(snapshot, nodes, services) := object.union(snapshot, {"peers": [fixture.peer(nodes, services)]})

with_cluster(snapshot, metadata) := fixture.add(
	fixture.add(snapshot, "kubernetes.openstackclusters", [{
		"metadata": {"namespace": "ci", "name": "infra"},
		"status": {"network": {"id": "net"}},
	}]),
	"kubernetes.clusters", [{
		"metadata": object.union({"namespace": "ci", "name": "shop"}, metadata),
		"spec": {"infrastructureRef": {"name": "infra"}},
	}],
)

test_a_deleted_cluster_is_dead if state(gone) == "dead"

test_a_running_cluster_is_alive if {
	state(fixture.unseen(fixture.balanced)) == "alive"
	says(fixture.unseen(fixture.balanced), "(members of load balancers with its name; next hops of pod routes)")
}

test_one_unexplained_server_may_be_the_whole_cluster if state(with_server("database", {})) == "unknown"

test_a_server_named_after_it_is_a_sign if says(with_server("prod-md-0", {}), "(named after it)")

test_a_vpn_route_is_no_sign if {
	vpn := with_server("vpn", {"allowed_address_pairs": [{"ip_address": "192.168.0.0/16"}]})
	route := {"destination": "192.168.0.0/16", "nexthop": "10.0.1.18"}
	state(json.patch(vpn, [{"op": "add", "path": "/openstack/routers/0/routes/-", "value": route}])) == "unknown"
}

test_a_peers_node_is_no_sign if state(with_peer(with_server("prod-md-0", {}), [fixture.node(8)], [])) == "dead"

serving(cluster) := fixture.with_load_balancer(with_server("prod-eu-0", {}), "shop", {
	"name": $"kube_service_{cluster}_default_shop",
	"members": [["subnet-4", "10.0.1.18"]],
})

test_a_node_of_a_cluster_with_another_name_is_no_sign if state(serving("prod-eu")) == "dead"

test_a_default_name_does_not_make_it_another_clusters if says(serving("kubernetes"), "(named after it)")

test_a_context_at_hand_may_be_the_one_asked_about if {
	user := object.union(fixture.cleaning, {"cleanup": {"contexts_at_hand": ["other"]}})
	judged(with_peer(with_server("prod-md-0", {}), [fixture.node(8)], []), user).state == "alive"
}

test_servers_elsewhere_count_unless_the_network_shows_the_cluster if {
	snapshot := with_server("prod-md-0", {"network_id": "other"})
	state(snapshot) == "dead"
	state(fixture.replace_all(snapshot, "openstack.loadbalancers", [])) == "alive"
}

test_a_cluster_that_answers_and_has_no_servers_is_hibernated if {
	says(with_peer(gone, [], [fixture.service("web")]), "may be hibernated")
	says(with_peer(gone, [], [json.remove(fixture.service("web"), ["metadata/annotations"])]), "may be hibernated")
	says(json.patch(with_peer(gone, [], []), [{"op": "add", "path": "/peers/0/cluster/context", "value": "prod"}]), "may be hibernated")
	state(with_peer(gone, [], [])) == "dead"
}

test_gardener_keeps_the_network_of_a_hibernated_cluster if {
	state(fixture.change(gone, "openstack.networks", "net", {"name": "shoot--dev--prod"})) == "unknown"
}

test_a_server_in_its_installers_group_is_a_sign if {
	group := object.union(fixture.group("masters", []), {"name": "prod-k8s-master"})
	snapshot := fixture.add(with_server("host-8", {"security_groups": ["masters"]}), "openstack.security_groups", [group])
	says(snapshot, "(in the security groups that its installer made)")
}

test_a_cluster_object_is_alive_under_any_name_until_it_is_deleted if {
	state(with_cluster(gone, {})) == "alive"
	state(with_cluster(gone, {"deletionTimestamp": fixture.just_now})) == "dead"
}

test_a_volume_on_a_server_of_another_region_is_a_doubt if {
	volume := object.union(fixture.volume(2, ["far-away"]), {"metadata": {"cinder.csi.openstack.org/cluster": "prod"}})
	state(fixture.add(gone, "openstack.volumes", [volume])) == "unknown"
}

test_hosts_that_have_no_port_here_may_be_its_nodes if {
	monitored := fixture.change(gone, "openstack.pools", "web-pool", {"healthmonitor_id": "monitor"})
	every snapshot in [
		fixture.change(monitored, "openstack.members", "web-10.0.1.11", {"operating_status": "ONLINE"}),
		fixture.change(gone, "openstack.networks", "net", {"provider:network_type": "vlan"}),
		fixture.add(gone, "openstack.rbac_policies", [{"object_id": "net"}]),
	] {
		state(snapshot) == "unknown"
	}
}

test_an_empty_network_alone_shows_no_death if {
	state(fixture.change(fixture.deleted(fixture.healthy), "openstack.routers", "router", {"routes": []})) == "unknown"
}
