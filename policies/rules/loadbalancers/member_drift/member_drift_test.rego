package rules.loadbalancers.member_drift_test

import data.lib.fixture
import data.rules.loadbalancers.member_drift as rule

stolen := fixture.replace_all(
	fixture.with_neighbour(fixture.balanced),
	"openstack.members",
	[fixture.member("web", "other-4", "10.0.2.19")],
)

short := fixture.remove(fixture.balanced, "openstack.members", "web-10.0.1.13")

masters := fixture.change(
	fixture.healthy,
	"kubernetes.nodes",
	"node-3",
	{"metadata": {"labels": {"node-role.kubernetes.io/control-plane": ""}}},
)

api := {"name": "k8s-clusterapi-cluster-default-prod-kubeapi", "description": "", "tags": []}

test_fires_for_a_missing_node if {
	found := rule.findings with input as short
	count(found) == 1
	fixture.planned(found) == {"service.request-sync web"}
	min(found).message == "port 80 of its load balancer lacks node-3"
}

test_fires_for_a_wrong_port if {
	snapshot := fixture.change(fixture.balanced, "openstack.members", "web-10.0.1.13", {"protocol_port": 1})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == {"service.request-sync web"}
	min(found).message == "port 80 of its load balancer lacks node-3; wrongly has 10.0.1.13 port 1"
}

test_fires_for_weight_0 if {
	snapshot := fixture.change(fixture.balanced, "openstack.members", "web-10.0.1.13", {"weight": 0})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
	contains(fixture.advice(min(found)), "member set --weight 1 web-pool web-10.0.1.13")
}

test_fires_for_a_disabled_member_and_enables_it if {
	found := rule.findings with input as fixture.change(fixture.balanced, "openstack.members", "web-10.0.1.13", {"admin_state_up": false})
	fixture.planned(found) == {"member.enable web-10.0.1.13"}
}

test_quiet_when_the_last_value_of_a_repeated_selector_key_matches if {
	labelled := [object.union(fixture.node(n), {"metadata": {"labels": {"pool": "b"}}}) | some n in [1, 2, 3]]
	snapshot := fixture.annotated(fixture.replace_all(fixture.balanced, "kubernetes.nodes", labelled), {"node-selector": "pool=a,pool=b"})
	rule.findings == set() with input as snapshot
}

test_quiet_with_serial_api_calls_whatever_the_family if {
	snapshot := fixture.change(fixture.balanced, "kubernetes.services", "web", {"spec": {"ipFamilies": ["IPv6"]}})
	count(rule.findings) == 1 with input as snapshot
	rule.findings == set() with input as fixture.with_cloud_conf(snapshot, {"provider-requires-serial-api-calls": true})
}

test_fires_for_a_dead_api_member_whose_address_another_network_has if {
	elsewhere := fixture.change(fixture.with_neighbour(masters), "openstack.ports", "port-9", {"fixed_ips": [{
		"subnet_id": "other-4",
		"ip_address": "10.0.1.99",
	}]})
	snapshot := fixture.with_load_balancer(elsewhere, "api", object.union(api, {"members": [[null, "10.0.1.13"], [null, "10.0.1.99"]]}))
	some finding in rule.findings with input as snapshot
	finding.message == "pool api-pool wrongly has 10.0.1.99"
}

test_fires_for_a_missing_listener if {
	snapshot := fixture.remove(fixture.balanced, "openstack.listeners", "web-listener")
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == {"service.request-sync web"}
}

test_fires_for_a_cordoned_node_that_is_missing if {
	snapshot := fixture.change(short, "kubernetes.nodes", "node-3", {"spec": {"unschedulable": true}})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == {"service.request-sync web"}
}

test_fires_for_members_that_the_selector_misses if {
	snapshot := fixture.change(
		fixture.change(fixture.balanced, "kubernetes.nodes", "node-3", {"metadata": {"labels": {"edge": "a"}}}),
		"kubernetes.services",
		"web",
		{"metadata": {"annotations": {"loadbalancer.openstack.org/node-selector": "edge"}}},
	)
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == {"service.request-sync web"}
	min(found).message == "port 80 of its load balancer wrongly has 10.0.1.11, 10.0.1.12"
}

test_no_sync_when_contested if {
	found := rule.findings with input as stolen
	count(found) == 1
	fixture.planned(found) == set()
}

test_fires_for_the_api_servers_pool if {
	snapshot := fixture.with_load_balancer(
		masters,
		"old",
		object.union(api, {"members": [["subnet-4", "10.0.1.13"], ["subnet-4", "10.0.1.99"]]}),
	)
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
	min(found).message == "pool old-pool wrongly has 10.0.1.99"
}

test_quiet_for_a_right_api_pool if {
	snapshot := fixture.with_load_balancer(masters, "old", object.union(api, {"members": [["subnet-4", "10.0.1.13"]]}))
	rule.findings == set() with input as snapshot
}

test_quiet_when_healthy if {
	snapshot := fixture.balanced
	rule.findings == set() with input as snapshot
}

test_quiet_for_an_excluded_node if {
	snapshot := fixture.change(
		short,
		"kubernetes.nodes",
		"node-3",
		{"metadata": {"labels": {"node.kubernetes.io/exclude-from-external-load-balancers": ""}}},
	)
	rule.findings == set() with input as snapshot
}

test_quiet_for_a_node_that_is_leaving if {
	snapshot := fixture.change(fixture.balanced, "kubernetes.nodes", "node-3", {"metadata": {"deletionTimestamp": fixture.just_now}})
	rule.findings == set() with input as snapshot
}

test_quiet_for_a_node_that_is_joining if {
	snapshot := fixture.change(
		short,
		"kubernetes.nodes",
		"node-3",
		{"metadata": {"creationTimestamp": fixture.just_now}, "status": {"conditions": []}},
	)
	rule.findings == set() with input as snapshot
}

test_quiet_for_a_selector if {
	snapshot := fixture.change(
		fixture.change(
			fixture.replace_all(fixture.balanced, "openstack.members", [fixture.member("web", "subnet-4", "10.0.1.13")]),
			"kubernetes.nodes",
			"node-3",
			{"metadata": {"labels": {"edge": "a"}}},
		),
		"kubernetes.services",
		"web",
		{"metadata": {"annotations": {"loadbalancer.openstack.org/node-selector": "edge=a, edge"}}},
	)
	rule.findings == set() with input as snapshot
}

test_quiet_for_ipv6 if {
	snapshot := fixture.change(
		fixture.replace_all(fixture.balanced, "openstack.members", [fixture.member("web", "subnet-6", $"fd00:1:0::1{n}") | some n in [1, 2, 3]]),
		"kubernetes.services",
		"web",
		{"spec": {"ipFamilies": ["IPv6", "IPv4"]}},
	)
	rule.findings == set() with input as snapshot
}

edge := {"metadata": {"labels": {"pool": "edge"}}}

selected := fixture.change(fixture.change(short, "kubernetes.nodes", "node-1", edge), "kubernetes.nodes", "node-2", edge)

test_quiet_but_skipped_where_an_unread_selector_may_choose_the_members if {
	rule.findings == set() with input as selected
	contains(min(rule.skipped), "the label pool=edge") with input as selected
}

test_fires_where_cloud_conf_has_no_such_selector if {
	count(rule.findings) == 1 with input as fixture.with_cloud_conf(selected, {})
}

test_fires_as_an_effect_of_a_node_that_lost_its_addresses if {
	found := rule.findings with input as fixture.change(fixture.balanced, "kubernetes.nodes", "node-2", {"status": {"addresses": []}})
	{link.subject.name | some finding in found; some link in finding.caused_by} == {"node-2"}
}
