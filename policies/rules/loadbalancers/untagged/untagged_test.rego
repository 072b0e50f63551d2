package rules.loadbalancers.untagged_test

import data.lib.fixture
import data.rules.loadbalancers.untagged as rule

stolen := fixture.replace_all(
	fixture.with_neighbour(fixture.balanced),
	"openstack.members",
	[fixture.member("web", "other-4", "10.0.2.19")],
)

test_fires_for_ours if {
	snapshot := fixture.balanced
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == {"loadbalancer.add-tag web"}
	min(found).actions[0].params.tag == "kube_cluster_id_11111111-1111-1111-1111-111111111111"
}

test_no_tag_without_our_uid if {
	snapshot := object.union(fixture.balanced, {"cluster": {"uid": ""}})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
}

test_no_tag_in_error if {
	snapshot := fixture.change(fixture.balanced, "openstack.loadbalancers", "web", {"provisioning_status": "ERROR"})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
}

test_quiet_when_contested if {
	rule.findings == set() with input as stolen
}

test_quiet_when_tagged if {
	snapshot := fixture.change(
		fixture.balanced,
		"openstack.loadbalancers",
		"web",
		{"tags": ["kube_cluster_id_11111111-1111-1111-1111-111111111111"]},
	)
	rule.findings == set() with input as snapshot
}

test_quiet_on_an_octavia_without_tags if {
	snapshot := json.remove(fixture.balanced, ["/openstack/loadbalancers/0/tags"])
	rule.findings == set() with input as snapshot
}

test_quiet_for_a_users_own_that_our_service_uses if {
	snapshot := fixture.change(fixture.balanced, "openstack.loadbalancers", "web", {"name": "mine", "description": ""})
	rule.findings == set() with input as snapshot
}
