package rules.leftovers.floating_ip_test

import data.lib.fixture
import data.rules.leftovers.floating_ip as rule

unused := fixture.add(fixture.balanced, "openstack.floatingips", [fixture.floating_ip("old", null)])

test_fires_and_releases_nothing if {
	found := rule.findings with input as unused
	count(found) == 1
	fixture.planned(found) == set()
}

test_releases_what_is_claimed if {
	found := rule.findings with input as unused with data.user as object.union(fixture.named_prod, {"claims": ["ip-old"]})
	count(found) == 1
	fixture.planned(found) == {"floating-ip.delete ip-old"}
}

test_quiet_for_a_users_own_even_if_claimed if {
	snapshot := fixture.change(unused, "openstack.floatingips", "ip-old", {"description": ""})
	rule.findings == set() with input as snapshot with data.user as object.union(fixture.named_prod, {"claims": ["ip-old"]})
}

test_quiet_when_attached if {
	snapshot := fixture.change(unused, "openstack.floatingips", "ip-old", {"port_id": "port-1"})
	rule.findings == set() with input as snapshot
}

test_quiet_with_port_forwardings if {
	snapshot := fixture.change(unused, "openstack.floatingips", "ip-old", {"port_forwardings": [{}]})
	rule.findings == set() with input as snapshot
}

test_quiet_when_a_service_asks_for_it if {
	snapshot := fixture.change(unused, "kubernetes.services", "web", {"spec": {"loadBalancerIP": "203.0.113.7"}})
	rule.findings == set() with input as snapshot
}

test_quiet_but_skipped_without_our_name if {
	snapshot := fixture.replace_all(unused, "kubernetes.services", [])
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 1 with input as snapshot
}

test_reports_what_cluster_api_left_and_releases_nothing if {
	cluster := fixture.cluster_api("v1beta2")
	every name, wanted in {cluster.kubernetes.clusters[0].metadata.name: 1, "another": 0} {
		address := object.union(fixture.floating_ip("old", null), {"description": $"Created by cluster-api-provider-openstack cluster {name}"})
		found := rule.findings with input as fixture.add(cluster, "openstack.floatingips", [address])
		count(found) == wanted
		fixture.planned(found) == set()
	}
}
