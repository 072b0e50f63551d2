package rules.loadbalancers.reserved_tag_test

import data.lib.fixture
import data.rules.loadbalancers.reserved_tag as rule

test_fires_for_either_prefix if {
	snapshot := fixture.change(
		fixture.balanced,
		"kubernetes.services",
		"web",
		{"metadata": {"annotations": {"loadbalancer.openstack.org/load-balancer-tags": "team, kube_cluster_id_x,kube_service_y"}}},
	)
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
	min(found).evidence.tags == ["kube_cluster_id_x", "kube_service_y"]
}

test_quiet_for_other_tags if {
	snapshot := fixture.change(
		fixture.balanced,
		"kubernetes.services",
		"web",
		{"metadata": {"annotations": {"loadbalancer.openstack.org/load-balancer-tags": "team,not_kube_service_x"}}},
	)
	rule.findings == set() with input as snapshot
}
