package rules.loadbalancers.contested_test

import data.lib.fixture
import data.rules.loadbalancers.contested as rule

stolen := fixture.replace_all(
	fixture.with_neighbour(fixture.balanced),
	"openstack.members",
	[fixture.member("web", "other-4", "10.0.2.19")],
)

frontend := fixture.change(
	fixture.with_neighbour(fixture.balanced),
	"openstack.loadbalancers",
	"web",
	{"vip_network_id": "other", "vip_subnet_id": "other-4"},
)

test_fires_when_the_members_are_anothers if {
	found := rule.findings with input as stolen
	count(found) == 1
	fixture.planned(found) == set()
}

test_fires_for_another_tag if {
	snapshot := fixture.change(fixture.balanced, "openstack.loadbalancers", "web", {"tags": ["kube_cluster_id_other"]})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
}

test_claim_replaces_a_former_tag if {
	snapshot := fixture.change(fixture.balanced, "openstack.loadbalancers", "web", {"tags": ["kube_cluster_id_other"]})
	found := rule.findings with input as snapshot with data.user as object.union(fixture.named_prod, {"claims": ["web"]})
	count(found) == 1
	fixture.planned(found) == {"loadbalancer.add-tag web", "loadbalancer.remove-tag web"}
}

test_claim_does_not_take_it_from_live_members if {
	snapshot := fixture.change(stolen, "openstack.loadbalancers", "web", {"tags": ["kube_cluster_id_other"]})
	found := rule.findings with input as snapshot with data.user as object.union(fixture.named_prod, {"claims": ["web"]})
	count(found) == 1
	fixture.planned(found) == set()
}

test_claim_does_not_remove_a_peers_tag if {
	snapshot := object.union(
		fixture.change(fixture.balanced, "openstack.loadbalancers", "web", {"tags": ["kube_cluster_id_22222222-2222-2222-2222-222222222222"]}),
		{"peers": [fixture.peer([], [])]},
	)
	found := rule.findings with input as snapshot with data.user as object.union(fixture.named_prod, {"claims": ["web"]})
	count(found) == 1
	fixture.planned(found) == set()
}

test_quiet_when_healthy if {
	snapshot := fixture.balanced
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_but_skipped_for_a_vip_among_strangers if {
	rule.findings == set() with input as frontend
	count(rule.skipped) == 1 with input as frontend
}

test_quiet_when_the_service_asked_for_that_subnet if {
	snapshot := fixture.change(
		frontend,
		"kubernetes.services",
		"web",
		{"metadata": {"annotations": {"loadbalancer.openstack.org/subnet-id": "other-4"}}},
	)
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_for_a_users_own_that_a_peer_shares if {
	snapshot := object.union(
		fixture.change(fixture.balanced, "openstack.loadbalancers", "web", {"name": "mine", "description": ""}),
		{"peers": [fixture.peer([], [fixture.service("web")])]},
	)
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

with_controller(snapshot, config) := fixture.add(snapshot, "kubernetes.cloud_controllers", [{
	"metadata": {"namespace": "cloud", "name": "occm"},
	"flags": {"cluster-name": "prod"}, "config": config,
}])

test_fires_in_the_cluster_that_took_it_and_offers_no_claim if {
	found := rule.findings with input as with_controller(frontend, {"loadbalancer": {}})
	count(found) == 1
	advice := fixture.advice(min(found))
	contains(advice, "This cluster came second")
	contains(advice, "kubectl set env -n cloud --context test daemonset/occm CLUSTER_NAME=test")
	not contains(advice, "--claim")
}

test_quiet_when_the_services_class_asks_for_that_subnet if {
	snapshot := fixture.change(
		with_controller(frontend, {"loadbalancer": {}, "loadbalancerclass": {"dmz": {"subnet-id": "other-4"}}}),
		"kubernetes.services", "web", {"metadata": {"annotations": {"loadbalancer.openstack.org/class": "dmz"}}},
	)
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_but_skipped_without_nodes if {
	snapshot := fixture.replace_all(fixture.balanced, "kubernetes.nodes", [])
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 1 with input as snapshot
}
