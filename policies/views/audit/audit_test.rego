package views.audit_test

import data.lib.fixture
import data.views.audit

owners(snapshot) := {[owner.name, owner.state, {resource.id | some resource in owner.resources}] | some owner in report.owners} if {
	report := audit.report with input as snapshot
}

owner_named(snapshot, name) := [owner | some owner in report.owners; owner.name == name][0] if {
	report := audit.report with input as snapshot
}

running := ["prod", "alive", {"web", "server-1", "server-2", "server-3", "net", "router", "nodes"}]

mark := "Created by cluster-api-provider-openstack cluster ci-old"

old_volume := object.union(fixture.volume(2, []), {"metadata": {"cinder.csi.openstack.org/cluster": "old"}})

old_group := object.union(fixture.group("workers", []), {"name": "k8s-cluster-ci-old-secgroup-worker"})

without_network := fixture.add(
	fixture.add(fixture.unseen(fixture.balanced), "openstack.volumes", [old_volume]),
	"openstack.security_groups", [old_group],
)

with_network := fixture.add(without_network, "openstack.networks", [{"id": "old-net", "name": "old-net", "description": mark}])

test_members_that_exist_show_life if owners(fixture.unseen(fixture.balanced)) == {running}

test_pod_routes_show_a_cluster_that_made_nothing if {
	owners(fixture.unseen(fixture.healthy)) == {["cluster", "alive", {"server-1", "server-2", "server-3", "net", "router", "nodes"}]}
}

test_cluster_apis_name_and_the_drivers_are_one_owner if {
	owners(with_network) == {running, ["old", "dead", {"old-net", "workers", "volume-2"}]}
	owner_named(with_network, "old").command == ["kubectl", "openstack", "cleanup", ["--cluster-name", "old"], ["--network", "old-net"]]
}

test_without_its_network_only_groups_are_claimed if {
	array.slice(owner_named(without_network, "old").command, 4, 9) == ["--no-network", ["--claim", "workers"]]
}

test_a_cluster_that_never_had_nodes_is_not_called_dead if {
	owner_named(fixture.remove(with_network, "openstack.volumes", "volume-2"), "ci-old").state == "unknown"
}

test_a_leaked_group_of_a_service_proves_nothing if {
	group := {"description": "Security Group for default/gone Service LoadBalancer in cluster old"}
	snapshot := fixture.with_service_group(fixture.remove(without_network, "openstack.security_groups", "workers"), "gone", group, set())
	owner_named(snapshot, "old").state == "unknown"
}

test_a_cluster_with_two_names_is_shown_once if {
	fields := {"description": "Created by cluster-api-provider-openstack cluster tenants-shop"}
	owners(fixture.change(fixture.unseen(fixture.balanced), "openstack.ports", "port-1", fields)) == {running}
}

test_a_detached_volume_alone_proves_nothing if {
	owner_named(fixture.remove(without_network, "openstack.security_groups", "workers"), "old").state == "unknown"
}

test_a_peer_that_uses_the_volume_is_its_owner if {
	peer := object.union(fixture.peer([], []), {"kubernetes": {"persistentvolumes": [fixture.persistent_volume(2)]}})
	owner := owner_named(object.union(without_network, {"peers": [peer]}), "old")
	[owner.state, owner.command] == ["alive", ["kubectl", "openstack", "check", ["--context", "other"]]]
}

test_nothing_is_dead_while_young_or_while_servers_are_hidden if {
	every snapshot in [
		fixture.change(with_network, "openstack.security_groups", "workers", {"created_at": fixture.just_now}),
		fixture.missing(with_network, "openstack.servers", "forbidden"),
	] {
		owner_named(snapshot, "old").state == "unknown"
	}
}

test_two_clusters_of_one_name_are_two_owners if {
	theirs := {"vip_network_id": "other", "members": [["other-4", "10.0.2.19"]]}
	snapshot := fixture.with_load_balancer(fixture.deleted(fixture.with_neighbour(fixture.balanced)), "shop", theirs)
	owners(snapshot) == {["prod", "dead", {"web"}], ["prod", "alive", {"shop", "server-9", "other", "nodes"}]}
}

test_installers_marks_name_the_cluster if {
	every case in [
		[{"tags": ["openshiftClusterID=ocp-x7k2p"]}, "ocp-x7k2p"],
		[{"name": "shoot--dev--shop"}, "shoot--dev--shop"],
		[{"name": "nodes.shop.k8s.local"}, "shop.k8s.local"],
		[{"name": "shop-k8s-master"}, "shop"],
		[{"name": "shop-abcdef123456-secgroup_kube_master-zyxwvu654321"}, "shop"],
	] {
		[fields, name] := case
		snapshot := fixture.add(fixture.unseen(fixture.balanced), "openstack.security_groups", [object.union(fixture.group("g", []), fields)])
		owners(snapshot) == {running, [name, "unknown", {"g"}]}
	}
}

test_what_has_no_mark_is_listed_apart if {
	report := audit.report with input as fixture.add(fixture.unseen(fixture.balanced), "openstack.security_groups", [fixture.group("g", [])])
	{resource.id | some resource in report.unattributed} == {"g"}
}
