package rules.connectivity.nodeport_traffic_test

import data.lib.fixture
import data.rules.connectivity.nodeport_traffic as rule

closed := fixture.change(
	fixture.balanced,
	"openstack.security_groups",
	"nodes",
	{"security_group_rules": [fixture.rule({"remote_group_id": "nodes"})]},
)

ovn := fixture.change(fixture.balanced, "openstack.loadbalancers", "web", {"provider": "ovn"})

grouped := fixture.with_service_group(closed, "web", {}, {"port-1", "port-2", "port-3"})

test_fires_where_the_services_group_is_off if {
	snapshot := fixture.with_service_group(closed, "web", {}, {"port-1", "port-2"})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == {"port.add-security-group port-3"}
	min(found).message == "its load balancer cannot reach TCP 30080 on node-3"
}

test_fires_for_the_health_check_port if {
	snapshot := fixture.change(
		fixture.change(grouped, "openstack.members", "web-10.0.1.13", {"monitor_port": 32000}),
		"openstack.pools",
		"web-pool",
		{"healthmonitor_id": "monitor"},
	)
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == {"service.request-sync web"}
	min(found).message == "its health monitor cannot reach TCP 32000 on node-3"
}

test_fires_for_the_clients_of_ovn if {
	found := rule.findings with input as ovn
	min(found).message == "clients in 0.0.0.0/0 cannot reach TCP 30080 on node-1 and 2 more"
	[action.needs | some action in min(found).actions; action.verb == "security-group.add-rule"] == [["disruptive"]]
}

test_quiet_for_an_amphora_on_the_nodes_subnet if {
	snapshot := fixture.balanced
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 0 with input as snapshot
}

test_quiet_with_the_services_group if {
	rule.findings == set() with input as grouped
	count(rule.skipped) == 0 with input as grouped
}

test_quiet_for_ovn_with_admitted_source_ranges if {
	snapshot := fixture.change(ovn, "kubernetes.services", "web", {"spec": {"loadBalancerSourceRanges": ["10.0.1.0/25"]}})
	rule.findings == set() with input as snapshot
}

test_quiet_for_an_internal_ovn_service if {
	snapshot := fixture.change(
		ovn,
		"kubernetes.services",
		"web",
		{"metadata": {"annotations": {"service.beta.kubernetes.io/openstack-internal-load-balancer": "true"}}},
	)
	rule.findings == set() with input as snapshot
}

test_quiet_but_skipped_for_an_unreadable_group if {
	snapshot := fixture.change(grouped, "openstack.ports", "port-3", {"security_groups": ["hidden"]})
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 1 with input as snapshot
}

test_skipped_where_the_members_subnet_cannot_be_read if {
	snapshot := fixture.change(closed, "openstack.members", "web-10.0.1.11", {"subnet_id": "hidden"})
	count(rule.skipped) == 1 with input as snapshot
}

test_skipped_for_a_node_that_cannot_be_matched if {
	snapshot := fixture.change(grouped, "kubernetes.nodes", "node-3", {"spec": {"providerID": ""}, "status": {"addresses": []}})
	count(rule.skipped) == 1 with input as snapshot
}

test_fires_for_a_port_that_is_down_with_the_services_group if {
	found := rule.findings with input as fixture.change(grouped, "openstack.ports", "port-3", {"admin_state_up": false})
	fixture.advice(min(found)) == "Enable the port:\nopenstack port set --enable port-3"
}

test_quiet_while_the_controller_has_not_finished if {
	rule.findings == set() with input as fixture.change(closed, "kubernetes.services", "web", fixture.unfinished)
}

test_fires_without_a_sync_that_would_delete_the_group if {
	emptied := fixture.with_service_group(closed, "web", {"security_group_rules": []}, {"port-1", "port-2", "port-3"})
	managed := rule.findings with input as fixture.with_cloud_conf(emptied, {"manage-security-groups": true})
	fixture.planned(managed) == {"service.request-sync web"}
	unmanaged := rule.findings with input as fixture.with_cloud_conf(emptied, {})
	count(unmanaged) == 1
	not "service.request-sync web" in fixture.planned(unmanaged)
}
