package rules.loadbalancers.name_collision_test

import data.lib.fixture
import data.rules.loadbalancers.name_collision as rule

theirs := {"vip_network_id": "other", "members": [["other-4", "10.0.2.19"]]}

namesake := fixture.with_load_balancer(fixture.with_neighbour(fixture.balanced), "api", theirs)

waiting := json.remove(fixture.service("api"), ["/metadata/annotations"])

test_fires_for_a_live_namesake if {
	found := rule.findings with input as namesake
	count(found) == 1
	fixture.planned(found) == set()
	not min(found).severity
}

test_error_when_a_service_would_adopt if {
	snapshot := fixture.add(namesake, "kubernetes.services", [waiting])
	found := rule.findings with input as snapshot
	count(found) == 2
	fixture.planned(found) == set()
	[finding.subject.name | some finding in found; finding.severity == "error"] == ["api"]
}

test_fires_for_a_namesakes_group if {
	snapshot := fixture.with_service_group(fixture.with_neighbour(fixture.balanced), "api", {}, {"port-9"})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
}

test_quiet_for_a_longer_name if {
	snapshot := fixture.change(namesake, "openstack.loadbalancers", "api", {"name": "kube_service_prod_eu_default_api", "tags": []})
	rule.findings == set() with input as snapshot
}

test_quiet_for_a_namesake_that_is_gone if {
	snapshot := fixture.remove(namesake, "openstack.ports", "port-9")
	rule.findings == set() with input as snapshot
}

test_quiet_but_skipped_without_our_name if {
	snapshot := fixture.replace_all(namesake, "kubernetes.services", [waiting])
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 1 with input as snapshot
}
