package rules.loadbalancers.orphaned_test

import data.lib.fixture
import data.rules.loadbalancers.orphaned as rule

orphan := fixture.with_load_balancer(fixture.balanced, "old", {})

ingress := fixture.with_load_balancer(
	fixture.balanced,
	"old",
	{
		"name": "kube_ingress_prod_default_old",
		"tags": [],
		"description": "Kubernetes Ingress old in namespace default from cluster prod, version: 7",
	},
)

dead := {"members": [["subnet-4", "10.0.1.99"]]}

crowded := fixture.add(fixture.balanced, "openstack.ports", [fixture.port(8)])

unannotated := json.remove(fixture.service("old"), ["/metadata/annotations"])

test_fires_when_its_service_is_gone if {
	found := rule.findings with input as orphan
	count(found) == 1
	fixture.planned(found) == {"loadbalancer.delete old"}
}

test_takes_the_controllers_floating_ip if {
	snapshot := fixture.add(orphan, "openstack.floatingips", [fixture.floating_ip("old", "old-vip")])
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == {"loadbalancer.delete old", "floating-ip.delete ip-old"}
}

test_leaves_a_users_floating_ip if {
	snapshot := fixture.add(orphan, "openstack.floatingips", [object.union(fixture.floating_ip("old", "old-vip"), {"description": "mine"})])
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == {"loadbalancer.delete old"}
}

test_leaves_an_address_that_a_service_asks_for if {
	snapshot := fixture.change(
		fixture.add(orphan, "openstack.floatingips", [fixture.floating_ip("old", "old-vip")]),
		"kubernetes.services",
		"web",
		{"spec": {"loadBalancerIP": "203.0.113.7"}},
	)
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == {"loadbalancer.delete old"}
}

test_fires_for_dead_members_on_a_network_of_our_own if {
	snapshot := fixture.with_load_balancer(fixture.balanced, "old", dead)
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == {"loadbalancer.delete old"}
}

test_fires_for_a_legacy_name if {
	snapshot := fixture.with_load_balancer(fixture.balanced, "old", {"name": "a0123456789abcdef0123456789abcde", "tags": []})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == {"loadbalancer.delete old"}
}

test_fires_for_an_ingress_that_is_gone if {
	found := rule.findings with input as ingress
	count(found) == 1
	fixture.planned(found) == {"loadbalancer.delete old"}
}

test_fires_despite_a_service_of_another_class if {
	snapshot := fixture.add(orphan, "kubernetes.services", [object.union(unannotated, {"spec": {"loadBalancerClass": "metal"}})])
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == {"loadbalancer.delete old"}
}

test_info_while_young if {
	snapshot := fixture.with_load_balancer(fixture.balanced, "old", {"created_at": fixture.just_now})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
	min(found).severity == "info"
}

test_no_deletion_while_pending if {
	snapshot := fixture.with_load_balancer(fixture.balanced, "old", {"provisioning_status": "PENDING_CREATE"})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
}

test_claim_settles_a_doubt if {
	snapshot := fixture.with_load_balancer(crowded, "old", dead)
	found := rule.findings with input as snapshot with data.user as object.union(fixture.named_prod, {"claims": ["old"]})
	count(found) == 1
	fixture.planned(found) == {"loadbalancer.delete old"}
}

test_quiet_but_skipped_for_dead_members_on_a_shared_network if {
	snapshot := fixture.with_load_balancer(crowded, "old", dead)
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 1 with input as snapshot
}

test_quiet_but_skipped_without_our_name if {
	snapshot := fixture.with_load_balancer(fixture.healthy, "old", {})
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 1 with input as snapshot
}

test_quiet_but_skipped_without_ingresses if {
	snapshot := fixture.missing(ingress, "kubernetes.ingresses", "forbidden")
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 1 with input as snapshot
}

test_quiet_but_skipped_for_a_peer_that_cannot_be_read if {
	snapshot := object.union(
		orphan,
		{"peers": [object.union(fixture.peer([], []), {"sources": {"kubernetes.services": {"state": "forbidden"}}})]},
	)
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 1 with input as snapshot
}

test_quiet_while_its_ingress_exists if {
	snapshot := fixture.add(ingress, "kubernetes.ingresses", [{"metadata": {"namespace": "default", "name": "old"}}])
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_before_the_annotation_is_written if {
	snapshot := fixture.add(orphan, "kubernetes.services", [unannotated])
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_when_shared_and_its_first_service_is_gone if {
	snapshot := fixture.with_load_balancer(fixture.balanced, "old", {"tags": ["kube_service_prod_default_web"]})
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_when_a_peer_uses_it if {
	snapshot := object.union(orphan, {"peers": [fixture.peer([], [fixture.service("old")])]})
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_for_a_longer_cluster_name if {
	snapshot := fixture.with_load_balancer(fixture.balanced, "old", {"name": "kube_service_prod_eu_default_old", "tags": []})
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_for_a_users_own_with_our_tag if {
	snapshot := fixture.with_load_balancer(
		fixture.balanced,
		"old",
		{"name": "mine", "description": "", "tags": ["kube_service_prod_default_old", "kube_cluster_id_11111111-1111-1111-1111-111111111111"]},
	)
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_for_the_api_servers if {
	snapshot := fixture.with_load_balancer(
		fixture.balanced,
		"old",
		{"name": "k8s-clusterapi-cluster-default-prod-kubeapi", "description": "", "tags": []},
	)
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_for_a_namesake_on_our_network if {
	snapshot := fixture.with_load_balancer(crowded, "old", {"members": [["subnet-4", "10.0.1.18"]]})
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_for_a_namesake_with_our_addresses_in_its_own_subnet if {
	snapshot := fixture.change(
		fixture.with_load_balancer(
			fixture.with_neighbour(fixture.balanced),
			"old",
			{"vip_network_id": "other", "members": [["other-4", "10.0.1.11"]]},
		),
		"openstack.subnets",
		"other-4",
		{"cidr": "10.0.1.0/24"},
	)
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_cleanup_takes_the_dead_clusters if {
	snapshot := fixture.deleted(fixture.balanced)
	found := rule.findings with input as snapshot with data.user as fixture.cleaning
	count(found) == 1
	fixture.planned(found) == {"loadbalancer.delete web"}
}

test_cleanup_takes_a_tagged_one_with_its_uid if {
	snapshot := fixture.deleted(fixture.change(fixture.balanced, "openstack.loadbalancers", "web", {"tags": ["kube_cluster_id_other"]}))
	found := rule.findings with input as snapshot with data.user as object.union(fixture.cleaning, {"cluster": {"uid": {"value": "other"}}})
	count(found) == 1
	fixture.planned(found) == {"loadbalancer.delete web"}
}

test_cleanup_leaves_a_tagged_one_without_the_uid if {
	snapshot := fixture.deleted(fixture.with_load_balancer(fixture.balanced, "old", {"tags": ["kube_cluster_id_other"]}))
	found := rule.findings with input as snapshot with data.user as fixture.cleaning
	count(found) == 1
	fixture.planned(found) == {"loadbalancer.delete web"}
}

test_cleanup_leaves_a_live_namesake_on_the_network if {
	snapshot := fixture.deleted(fixture.with_load_balancer(crowded, "old", {"members": [["subnet-4", "10.0.1.18"]]}))
	rule.findings == set() with input as snapshot with data.user as fixture.cleaning

	named := object.union(snapshot, {"peers": [fixture.peer([fixture.node(8)], [])]})
	found := rule.findings with input as named with data.user as fixture.cleaning
	count(found) == 1
	fixture.planned(found) == {"loadbalancer.delete web"}
}

test_all_on_network_takes_a_users_own if {
	snapshot := fixture.deleted(fixture.with_load_balancer(fixture.balanced, "old", {"name": "mine", "description": "", "tags": []}))
	found := rule.findings with input as snapshot with data.user as object.union(fixture.cleaning, {"cleanup": {"all_on_network": true}})
	count(found) == 2
	fixture.planned(found) == {"loadbalancer.delete old", "loadbalancer.delete web"}
}

test_all_on_network_leaves_a_live_clusters if {
	theirs := {"name": "kube_service_dev_default_old", "tags": [], "members": [["subnet-4", "10.0.1.18"]]}
	snapshot := fixture.deleted(fixture.with_load_balancer(crowded, "old", theirs))
	found := rule.findings with input as snapshot with data.user as object.union(fixture.cleaning, {"cleanup": {"all_on_network": true}})
	count(found) == 1
	fixture.planned(found) == {"loadbalancer.delete web"}
}

test_quiet_in_cleanup_among_servers_that_may_be_its_nodes if {
	snapshot := fixture.add(fixture.deleted(fixture.balanced), "openstack.ports", [fixture.port(7), fixture.port(8)])
	rule.findings == set() with input as snapshot with data.user as fixture.cleaning
}

test_quiet_for_a_dead_namesakes_members_with_our_addresses_and_no_subnet if {
	twin := fixture.change(fixture.with_neighbour(fixture.balanced), "openstack.subnets", "other-4", {"cidr": "10.0.1.0/24"})
	theirs := {"vip_network_id": "other", "vip_subnet_id": "other-4", "members": [[null, "10.0.1.11"]]}
	snapshot := fixture.remove(fixture.with_load_balancer(twin, "old", theirs), "openstack.ports", "port-9")
	rule.findings == set() with input as snapshot
}

# Its members are dead, as they are once the peer's ingress controller has stopped.
stale_ingress := fixture.change(fixture.deleted(ingress), "openstack.loadbalancers", "old", {"vip_address": "10.0.1.201"})

beside_peer(fields) := object.union(stale_ingress, {"peers": [object.union(fixture.peer([], []), fields)]})

cleaned(snapshot) := fixture.planned(found) if found := rule.findings with input as snapshot with data.user as fixture.cleaning

test_quiet_when_a_peers_ingress_has_its_name_or_address if {
	"loadbalancer.delete old" in cleaned(beside_peer({}))
	every resource in [
		{"metadata": {"namespace": "default", "name": "old"}},
		{"metadata": {"namespace": "default", "name": "shop"}, "status": {"loadBalancer": {"ingress": [{"ip": "10.0.1.201"}]}}},
	] {
		cleaned(beside_peer({"kubernetes": {"ingresses": [resource]}})) == {"loadbalancer.delete web"}
	}
}

test_quiet_for_an_ingress_while_a_peers_cannot_be_read if {
	cleaned(beside_peer({"sources": {"kubernetes.ingresses": {"state": "forbidden"}}})) == {"loadbalancer.delete web"}
}

test_leaves_an_address_that_a_peers_ingress_asks_for if {
	asking := {"metadata": {
		"namespace": "default", "name": "shop",
		"annotations": {"octavia.ingress.kubernetes.io/floatingip": "203.0.113.7"},
	}}
	address := fixture.floating_ip("old", "old-vip")
	snapshot := fixture.add(beside_peer({"kubernetes": {"ingresses": [asking]}}), "openstack.floatingips", [address])
	cleaned(snapshot) == {"loadbalancer.delete web", "loadbalancer.delete old"}
}
