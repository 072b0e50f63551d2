package lib.internal.guard_test

import data.lib.fixture
import data.lib.internal.guard

controllers_listener := {"name": "listener_0_kube_service_prod_default_old"}

with_old(snapshot, fields) := fixture.change(
	fixture.with_load_balancer(snapshot, "old", fields),
	"openstack.listeners", "old-listener", controllers_listener,
)

# One true leftover of each kind, beside a Service and a volume that are in use.
leftovers := object.union(snapshot, {"cluster": {"created_at": fixture.long_ago}}) if {
	balanced := fixture.add(fixture.with_load_balancer(fixture.with_volume, "web", {}), "kubernetes.services", [fixture.service("web")])
	with_group := fixture.with_service_group(with_old(balanced, {}), "old", {}, {"port-1"})
	with_address := fixture.add(with_group, "openstack.floatingips", [fixture.floating_ip("old", "old-vip")])
	with_port := fixture.add(with_address, "openstack.ports", [object.union(fixture.port(8), {"device_id": "", "device_owner": ""})])
	with_volume := fixture.add(with_port, "openstack.volumes", [fixture.volume(2, [])])
	snapshot := fixture.add(with_volume, "openstack.volume_snapshots", [copy])
}

copy := {"id": "copy", "name": "", "volume_id": "volume-2", "created_at": fixture.long_ago, "metadata": fixture.volume(2, []).metadata}

actions := {
	"lb": {"verb": "loadbalancer.delete", "target": {"id": "old"}},
	"address": {"verb": "floating-ip.delete", "target": {"id": "ip-old"}},
	"group": {"verb": "security-group.delete", "target": {"id": "sg-old"}},
	"detach": {"verb": "port.remove-security-group", "target": {"id": "port-1"}, "params": {"id": "sg-old"}},
	"port": {"verb": "port.delete", "target": {"id": "port-8"}},
	"route": {"verb": "router.remove-route", "target": {"id": "router"}, "params": {"destination": "10.244.9.0/24"}},
	"volume": {"verb": "volume.delete", "target": {"id": "volume-2"}},
	"snapshot": {"verb": "volume-snapshot.delete", "target": {"id": "copy"}},
}

everything := object.keys(actions)

flags(claims) := {"claims": claims, "cluster": {
	"name": {"value": "prod", "origin": "flag"},
	"csi_cluster_id": {"value": "csi-test", "origin": "flag"},
}}

reasons(snapshot, user) := found if found := guard.holds(actions) with input as snapshot with data.user as user

held(snapshot, claims) := object.keys(reasons(snapshot, flags(claims)))

test_true_leftovers_go if held(leftovers, []) == set()

test_a_young_cluster_deletes_nothing_whatever_is_claimed if {
	held(object.union(leftovers, {"cluster": {"created_at": fixture.just_now}}), ["old", "volume-2"]) == everything
}

test_young_nodes_stand_in_for_the_clusters_age if {
	young := [object.union(fixture.node(n), {"metadata": {"creationTimestamp": fixture.just_now}}) | some n in [1, 2, 3]]
	held(fixture.replace_all(json.remove(leftovers, ["cluster/created_at"]), "kubernetes.nodes", young), []) == everything
}

test_a_wrong_next_hop_is_removed_even_in_a_young_cluster if {
	young := object.union(leftovers, {"cluster": {"created_at": fixture.just_now}})
	not guard.hold(object.union(actions.route, {"params": {"destination": "10.244.1.0/24"}})) with input as young
}

test_a_cluster_with_no_server_here_deletes_nothing if {
	held(fixture.replace_all(leftovers, "kubernetes.nodes", []), ["old", "volume-2"]) == everything
	held(fixture.missing(leftovers, "openstack.servers", "forbidden"), []) == everything
}

test_a_node_in_another_region_needs_claims if {
	far := object.union(fixture.node(7), {"spec": {"providerID": "openstack://RegionTwo/server-7"}})
	held(fixture.add(leftovers, "kubernetes.nodes", [far]), []) == everything
	held(fixture.add(leftovers, "kubernetes.nodes", [far]), ["old"]) == everything - {"lb"}
}

test_what_is_older_than_the_cluster_needs_a_claim if {
	restored := object.union(leftovers, {"cluster": {"created_at": "2026-01-02T06:00:00Z"}})
	held(restored, []) == everything - {"route"}
	held(restored, ["old", "ip-old"]) == everything - {"route", "lb", "address"}
}

test_a_former_uid_on_our_nodes_means_a_restore if {
	held(fixture.with_load_balancer(leftovers, "tagged", {"tags": ["kube_cluster_id_former"]}), []) == everything
}

test_a_flag_alone_does_not_link_a_load_balancer if {
	hibernated := with_old(fixture.healthy, {"members": [["subnet-4", "10.0.1.99"]]})
	contains(reasons(hibernated, flags([])).lb, "check --context")
	not "lb" in held(hibernated, ["old"])
	not "lb" in held(fixture.add(hibernated, "kubernetes.cloud_controllers", [{"flags": {"cluster-name": "prod"}}]), [])
}

test_a_flag_alone_does_not_link_a_volume if {
	wrong_context := fixture.replace_all(leftovers, "kubernetes.persistentvolumes", [])
	held(wrong_context, []) == {"volume", "snapshot"}
	held(wrong_context, ["volume-2"]) == set()

	driver := {"spec": {"template": {"spec": {"containers": [{"image": "cinder-csi-plugin", "flags": {"cluster": "csi-test"}}]}}}}
	held(fixture.add(wrong_context, "kubernetes.deployments", [driver]), []) == set()
}

test_no_claim_deletes_what_is_in_use if {
	held(fixture.add(leftovers, "kubernetes.services", [fixture.service("old")]), ["old", "ip-old", "sg-old"]) == {
		"lb", "address",
		"group", "detach",
	}
}

test_a_copied_mark_needs_a_claim if {
	every metadata in [{"src_backup_id": "backup"}, {"csi.storage.k8s.io/pv/name": "pv-1"}] {
		snapshot := fixture.change(leftovers, "openstack.volumes", "volume-2", {"metadata": metadata})
		held(snapshot, []) == {"volume", "snapshot"}
		held(snapshot, ["volume-2"]) == set()
	}
}

by_hand := fixture.replace_all(leftovers, "openstack.volume_snapshots", [json.remove(copy, ["metadata"])])

test_a_snapshot_that_the_driver_did_not_make_needs_a_claim if {
	held(by_hand, []) == {"volume", "snapshot"}
	held(by_hand, ["copy"]) == set()
	held(by_hand, ["volume-2"]) == set()
}

test_a_claim_that_the_volume_needs_does_not_cover_such_a_snapshot if {
	held(fixture.replace_all(by_hand, "kubernetes.persistentvolumes", []), ["volume-2"]) == {"volume", "snapshot"}
}

test_a_peers_snapshot_stays_and_so_does_one_that_a_peer_may_have if {
	unread := fixture.peer([], [])
	read := object.union(unread, {"sources": {"kubernetes.volumesnapshotcontents": {"state": "complete"}}})
	held(object.union(leftovers, {"peers": [read]}), []) == set()
	held(object.union(leftovers, {"peers": [unread]}), ["volume-2", "copy"]) == {"volume", "snapshot"}

	using := object.union(read, {"kubernetes": {"volumesnapshotcontents": [{
		"metadata": {"name": "backup"},
		"status": {"snapshotHandle": "copy"},
	}]}})
	held(object.union(leftovers, {"peers": [using]}), ["volume-2", "copy"]) == {"volume", "snapshot"}
}

test_an_address_older_than_its_load_balancer_needs_a_claim if {
	snapshot := fixture.change(leftovers, "openstack.loadbalancers", "old", {"created_at": "2026-01-01T13:00:00"})
	held(snapshot, []) == {"address"}
	held(snapshot, ["ip-old"]) == set()
}

test_a_listener_that_no_controller_made_needs_a_claim if {
	every name in ["", "ssh"] {
		listener := {"id": "ssh", "name": name, "tags": [], "protocol_port": 22, "loadbalancers": [{"id": "old"}]}
		held(fixture.add(leftovers, "openstack.listeners", [listener]), []) == {"lb", "address"}
		held(fixture.add(leftovers, "openstack.listeners", [listener]), ["old"]) == set()
	}
}

test_a_port_under_an_address_pair_needs_a_claim if {
	every range in ["10.0.1.16/28", "0.0.0.0/0"] {
		snapshot := fixture.change(leftovers, "openstack.ports", "port-2", {"allowed_address_pairs": [{"ip_address": range}]})
		held(snapshot, []) == {"port"}
		held(snapshot, ["port-8"]) == set()
	}
}

test_no_rule_tags_against_the_network if {
	snapshot := fixture.change(fixture.with_neighbour(fixture.balanced), "openstack.loadbalancers", "web", {"vip_network_id": "other"})
	action := {"verb": "loadbalancer.add-tag", "target": {"id": "web"}, "params": {"tag": $"kube_cluster_id_{snapshot.cluster.uid}"}}
	guard.hold(action) with input as snapshot with data.user as flags(["web"])
	not guard.hold(action) with input as fixture.balanced
}

test_in_cleanup_the_network_must_show_the_csi_cluster_id if {
	volume := object.union(fixture.volume(2, []), {"metadata": {"cinder.csi.openstack.org/cluster": "prod"}})
	user := object.union(fixture.cleaning, {"cluster": {"csi_cluster_id": {"value": "prod", "origin": "flag"}}})
	not reasons(fixture.add(fixture.deleted(fixture.balanced), "openstack.volumes", [volume]), user).volume
	reasons(fixture.add(fixture.deleted(fixture.healthy), "openstack.volumes", [volume]), user).volume
}
