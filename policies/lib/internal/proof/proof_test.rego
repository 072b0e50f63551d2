package lib.internal.proof_test

import data.lib.fixture
import data.lib.internal.proof

controllers_listener := {"name": "listener_0_kube_service_prod_default_old"}

with_old(snapshot, fields) := fixture.change(
	fixture.with_load_balancer(snapshot, "old", fields),
	"openstack.listeners", "old-listener", controllers_listener,
)

# One true leftover of each kind, beside a Service and a volume that are in use.
leftovers := object.union(fixture.add(snapshot, "kubernetes.clusters", [our_cluster]), {"cluster": {"capi_cluster": "default/prod"}}) if {
	balanced := fixture.add(fixture.with_load_balancer(fixture.with_volume, "web", {}), "kubernetes.services", [fixture.service("web")])
	with_group := fixture.with_service_group(with_old(balanced, {}), "old", {}, {"port-1"})
	with_address := fixture.add(with_group, "openstack.floatingips", [fixture.floating_ip("old", "old-vip")])
	with_port := fixture.add(with_address, "openstack.ports", [unbound])
	with_volume := fixture.add(with_port, "openstack.volumes", [fixture.volume(2, [])])
	snapshot := fixture.add(with_volume, "openstack.volume_snapshots", [copy])
}

unbound := object.union(fixture.port(8), {"device_id": "", "device_owner": "", "security_groups": [], "description": made_by_cluster_api})

made_by_cluster_api := "Created by cluster-api-provider-openstack cluster prod"

our_cluster := {"metadata": {"namespace": "default", "name": "prod"}}

copy := {"id": "copy", "name": "", "volume_id": "volume-2", "created_at": fixture.long_ago, "metadata": fixture.volume(2, []).metadata}

actions := {
	"lb": {"verb": "loadbalancer.delete", "target": {"id": "old"}},
	"address": {"verb": "floating-ip.delete", "target": {"id": "ip-old"}},
	"group": {"verb": "security-group.delete", "target": {"id": "sg-old"}},
	"detach": {"verb": "port.remove-security-group", "target": {"id": "port-1"}, "params": {"id": "sg-old"}},
	"port": {"verb": "port.delete", "target": {"id": "port-8"}},
	"route": {"verb": "router.remove-route", "target": {"id": "router"}, "params": {"destination": "10.244.9.0/24", "nexthop": "10.0.1.19"}},
	"volume": {"verb": "volume.delete", "target": {"id": "volume-2"}},
	"snapshot": {"verb": "volume-snapshot.delete", "target": {"id": "copy"}},
}

everything := object.keys(actions)

flags(claims) := {"claims": claims, "cluster": {
	"name": {"value": "prod", "origin": "flag"},
	"csi_cluster_id": {"value": "csi-test", "origin": "flag"},
}}

reasons(snapshot, user) := {key: answer.refusal | some key, answer in found} if {
	found := proof.answers(actions) with input as snapshot with data.user as user
}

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
	proof.of(object.union(actions.route, {"params": {"destination": "10.244.1.0/24"}})).proof with input as young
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

test_a_volume_that_a_persistent_volume_uses_stays_whatever_is_claimed if {
	held(fixture.add(leftovers, "kubernetes.persistentvolumes", [fixture.persistent_volume(2)]), ["volume-2"]) == {"volume", "snapshot"}
}

test_any_object_that_mentions_a_resource_is_using_it if {
	flexible := {"metadata": {"name": "flex"}, "spec": {"flexVolume": {"options": {"disk": "VOLUME-2"}}}}
	held(fixture.add(leftovers, "kubernetes.persistentvolumes", [flexible]), []) == {"volume", "snapshot"}
	announced := {"metadata": {"namespace": "a", "name": "b"}, "spec": {"type": "NodePort", "externalIPs": ["203.0.113.7"]}}
	held(fixture.add(leftovers, "kubernetes.services", [announced]), []) == {"address"}
}

test_a_claim_that_waits_for_the_volume_is_using_it if {
	claim := {"metadata": {"namespace": "a", "name": "data", "uid": "u"}, "spec": {"volumeName": "pv-2"}}
	held(fixture.add(leftovers, "kubernetes.persistentvolumeclaims", [claim]), []) == {"volume", "snapshot"}
}

test_recent_use_counts_as_use if {
	every case in [
		["openstack.volumes", "volume-2", {"volume", "snapshot"}], ["openstack.loadbalancers", "old", {"lb", "address"}],
		["openstack.floatingips", "ip-old", {"address"}], ["openstack.ports", "port-8", {"port"}],
	] {
		held(fixture.change(leftovers, case[0], case[1], {"updated_at": fixture.just_now}), [case[1]]) == case[2]
	}
}

test_the_driver_outweighs_a_volume_that_was_moved_here if {
	driver := {"spec": {"template": {"spec": {"containers": [{"image": "cinder-csi-plugin", "flags": {"cluster": "staging"}}]}}}}
	held(fixture.add(leftovers, "kubernetes.deployments", [driver]), ["volume-2"]) == {"volume", "snapshot"}
}

test_volumes_with_two_ids_confirm_neither if {
	own := object.union(fixture.volume(3, []), {"metadata": {"cinder.csi.openstack.org/cluster": "staging"}})
	mixed := fixture.add(fixture.add(leftovers, "openstack.volumes", [own]), "kubernetes.persistentvolumes", [fixture.persistent_volume(3)])
	held(mixed, []) == {"volume", "snapshot"}
}

test_another_cluster_may_have_the_same_csi_cluster_id if {
	theirs := fixture.add(leftovers, "openstack.volumes", [fixture.volume(3, [])])
	peer := object.union(fixture.peer([], []), {
		"sources": {"kubernetes.volumesnapshotcontents": {"state": "complete"}},
		"kubernetes": {"persistentvolumes": [fixture.persistent_volume(3)]},
	})
	held(object.union(theirs, {"peers": [peer]}), []) == {"volume", "snapshot"}

	elsewhere := fixture.change(leftovers, "openstack.volumes", "volume-2", {"metadata": {"csi.storage.k8s.io/pvc/namespace": "ci"}})
	held(elsewhere, []) == set()
	marked := {"security_groups": [], "description": "Created by cluster-api-provider-openstack cluster other"}
	held(fixture.change(fixture.with_neighbour(elsewhere), "openstack.ports", "port-9", marked), []) == {"volume", "snapshot"}
}

test_a_port_that_holds_an_address_for_something_else_is_in_use if {
	by_person := fixture.change(leftovers, "openstack.ports", "port-8", {"description": ""})
	held(by_person, []) == set()
	held(fixture.change(by_person, "openstack.subnets", "subnet-4", {"dns_nameservers": ["10.0.1.18"]}), ["port-8"]) == {"port"}
}

test_what_a_person_has_renamed_or_described_needs_a_claim if {
	held(fixture.change(leftovers, "openstack.loadbalancers", "old", {"name": "keep"}), []) == {"lb", "address"}
	held(fixture.change(leftovers, "openstack.loadbalancers", "old", {"tags": ["do-not-delete"]}), []) == {"lb", "address"}
	held(fixture.change(leftovers, "openstack.floatingips", "ip-old", {"dns_name": "www"}), []) == {"address"}
	held(fixture.change(leftovers, "openstack.ports", "port-8", {"description": "reserved"}), []) == {"port"}
}

test_a_load_balancer_that_still_has_clients_stays if {
	every address in ["10.0.1.200", "203.0.113.7"] {
		edge := {"name": "edge", "description": "", "tags": [], "vip_address": "10.0.1.201", "members": [["subnet-4", address]]}
		held(fixture.with_load_balancer(leftovers, "edge", edge), ["old"]) == {"lb", "address"}
	}
	successor := object.union(json.remove(fixture.service("new"), ["metadata/annotations"]), {"spec": {"type": "NodePort"}})
	held(fixture.add(leftovers, "kubernetes.services", [successor]), []) == {"lb", "address"}
}

test_a_member_whose_address_our_node_has_since_been_given_proves_nothing if {
	former := fixture.change(leftovers, "openstack.members", "old-10.0.1.11", {"name": "other-1", "created_at": "2025-01-01T00:00:00"})
	held(former, []) == set()
	shared := fixture.add(former, "openstack.ports", [object.union(fixture.port(7), {"security_groups": []})])
	{"lb", "address"} - held(shared, []) == set()
}

test_a_second_look_wants_no_evidence_but_sees_new_use if {
	unlinked := fixture.replace_all(leftovers, "kubernetes.persistentvolumes", [])
	proof.second_answers(actions).volume == {} with input as unlinked with data.user as flags([])
	used := fixture.add(leftovers, "kubernetes.persistentvolumes", [fixture.persistent_volume(2)])
	proof.second_answers(actions).volume.ground == "use" with input as used with data.user as flags([])
}

test_a_copied_mark_needs_a_claim if {
	every fields in [
		{"metadata": {"src_backup_id": "backup"}}, {"metadata": {"csi.storage.k8s.io/pv/name": "pv-1"}},
		{"name": "keep", "metadata": {"csi.storage.k8s.io/pv/name": "pv-2"}}, {"description": "a copy"},
	] {
		snapshot := fixture.change(leftovers, "openstack.volumes", "volume-2", fields)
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

paired(range) := fixture.change(leftovers, "openstack.ports", "port-2", {"allowed_address_pairs": [{"ip_address": range}]})

test_a_port_under_a_pair_for_every_address_needs_a_claim if {
	held(paired("0.0.0.0/0"), []) == {"port"}
	held(paired("0.0.0.0/0"), ["port-8"]) == set()
}

test_a_port_that_reserves_a_virtual_ip_is_in_use if held(paired("10.0.1.16/28"), ["port-8"]) == {"port"}

test_no_rule_tags_against_the_network if {
	snapshot := fixture.change(fixture.with_neighbour(fixture.balanced), "openstack.loadbalancers", "web", {"vip_network_id": "other"})
	action := {"verb": "loadbalancer.add-tag", "target": {"id": "web"}, "params": {"tag": $"kube_cluster_id_{snapshot.cluster.uid}"}}
	proof.of(action).refusal with input as snapshot with data.user as flags(["web"])
	proof.of(action).proof with input as fixture.balanced
}

test_in_cleanup_the_network_must_show_the_csi_cluster_id if {
	volume := object.union(fixture.volume(2, []), {"metadata": {"cinder.csi.openstack.org/cluster": "prod"}})
	user := object.union(fixture.cleaning, {"cluster": {"csi_cluster_id": {"value": "prod", "origin": "flag"}}})
	not reasons(fixture.add(fixture.deleted(fixture.balanced), "openstack.volumes", [volume]), user).volume
	reasons(fixture.add(fixture.deleted(fixture.healthy), "openstack.volumes", [volume]), user).volume
}
