package rules.loadbalancers.duplicate_test

import data.lib.fixture
import data.rules.loadbalancers.duplicate as rule

test_fires_for_a_twin if {
	snapshot := fixture.with_load_balancer(fixture.balanced, "old", {"name": "kube_service_prod_default_web"})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
}

test_fires_without_an_annotation_or_a_known_name if {
	snapshot := json.remove(
		fixture.with_load_balancer(fixture.balanced, "old", {"name": "kube_service_prod_default_web"}),
		["/kubernetes/services/0/metadata/annotations"],
	)
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
}

test_quiet_while_the_twin_is_deleted if {
	snapshot := fixture.with_load_balancer(
		fixture.balanced,
		"old",
		{"name": "kube_service_prod_default_web", "provisioning_status": "PENDING_DELETE"},
	)
	rule.findings == set() with input as snapshot
}

test_quiet_for_a_namesake_clusters if {
	snapshot := fixture.with_load_balancer(
		fixture.with_neighbour(fixture.balanced),
		"old",
		{"name": "kube_service_prod_default_web", "members": [["other-4", "10.0.2.19"]]},
	)
	rule.findings == set() with input as snapshot
}
