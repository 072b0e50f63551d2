package lib.ownership_test

import data.lib.fixture
import data.lib.ownership

beside_neighbour := fixture.with_neighbour(fixture.balanced)

# The example in ownership.rego.
taken := fixture.replace_all(beside_neighbour, "openstack.members", [fixture.member("web", "other-4", "10.0.2.19")])

vip_among_others := fixture.change(beside_neighbour, "openstack.loadbalancers", "web", {
	"vip_network_id": "other",
	"vip_subnet_id": "other-4",
})

verdict(snapshot, user) := found if found := ownership.verdict.web with input as snapshot with data.user as user

test_our_service_and_our_nodes_make_it_ours if {
	ownership.evidence.web == {
		"verdict": "ours", "for": {"our Service default/web uses it", "its members are our nodes"},
		"against": set(), "doubts": set(),
	} with input as fixture.balanced
}

test_other_members_make_it_contested if {
	verdict(taken, {}) == "contested"
	ownership.grounds("web", "for") == {"service"} with input as taken
	ownership.grounds("web", "against") == {"members"} with input as taken
}

test_without_our_service_it_is_foreign if verdict(fixture.replace_all(taken, "kubernetes.services", []), {}) == "foreign"

test_one_other_member_is_a_doubt_that_a_claim_settles if {
	snapshot := fixture.add(beside_neighbour, "openstack.members", [fixture.member("web", "other-4", "10.0.2.19")])
	verdict(snapshot, {}) == "unknown"
	verdict(snapshot, {"claims": ["web"]}) == "ours"
}

test_a_claim_does_not_outweigh_the_network if verdict(vip_among_others, {"claims": ["web"]}) == "unknown"

test_a_vip_where_cloud_conf_puts_it_is_no_evidence if {
	controller := {"flags": {"cluster-name": "prod"}, "config": {"loadbalancer": {"subnet-id": "other-4"}}}
	verdict(fixture.add(vip_among_others, "kubernetes.cloud_controllers", [controller]), {}) == "ours"
}

test_without_nodes_nothing_is_contested if verdict(fixture.replace_all(fixture.balanced, "kubernetes.nodes", []), {}) == "unknown"

test_members_of_a_cluster_that_moved_to_its_own_load_balancer_are_only_stale if {
	theirs := {"name": "kube_service_dev_default_web", "tags": [], "vip_network_id": "other", "members": [["other-4", "10.0.2.19"]]}
	verdict(fixture.with_load_balancer(taken, "new", theirs), {}) == "unknown"
}

test_in_cleanup_deleted_members_on_the_network_make_it_ours if verdict(fixture.deleted(fixture.balanced), fixture.cleaning) == "ours"
