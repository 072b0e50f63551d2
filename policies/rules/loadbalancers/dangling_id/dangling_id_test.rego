package rules.loadbalancers.dangling_id_test

import data.lib.fixture
import data.rules.loadbalancers.dangling_id as rule

unlisted := fixture.add(fixture.healthy, "kubernetes.services", [fixture.service("web")])

gone := fixture.looked_up(unlisted, "LoadBalancer", "web", "not-found")

test_fires_when_octavia_denies_the_id if {
	found := rule.findings with input as gone
	count(found) == 1
	fixture.planned(found) == {"service.remove-annotation web"}
}

test_no_action_that_would_start_a_theft if {
	snapshot := fixture.with_load_balancer(
		fixture.with_neighbour(gone),
		"old",
		{"name": "kube_service_prod_default_web", "members": [["other-4", "10.0.2.19"]]},
	)
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
}

test_quiet_but_skipped_when_it_cannot_be_read if {
	snapshot := fixture.looked_up(unlisted, "LoadBalancer", "web", "forbidden")
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 1 with input as snapshot
}

test_fires_for_another_projects if {
	found := rule.findings with input as fixture.looked_up(unlisted, "LoadBalancer", "web", "other-project")
	count(found) == 1
	fixture.planned(found) == set()
}

far_node := object.union(fixture.node(7), {"spec": {"providerID": "openstack://RegionTwo/server-7"}})

test_quiet_but_skipped_where_the_wrong_cloud_may_have_been_read if {
	every snapshot in [
		fixture.add(gone, "kubernetes.nodes", [far_node]),
		fixture.replace_all(gone, "kubernetes.nodes", []),
		fixture.add(gone, "kubernetes.cloud_controllers", [{"flags": {}, "config": {"global": {"region": "RegionTwo"}}}]),
	] {
		rule.findings == set() with input as snapshot
		count(rule.skipped) == 1 with input as snapshot
	}
}

test_quiet_for_another_controllers_service if {
	snapshot := fixture.change(gone, "kubernetes.services", "web", {"spec": {"loadBalancerClass": "metal"}})
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}
