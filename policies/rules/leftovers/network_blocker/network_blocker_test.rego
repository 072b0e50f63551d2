package rules.leftovers.network_blocker_test

import data.lib.fixture
import data.rules.leftovers.network_blocker as rule

gone := fixture.deleted(fixture.balanced)

vip := object.union(fixture.port(7), {"id": "web-vip", "name": "ovn-lb-vip-web", "device_id": "", "device_owner": ""})

test_fires_for_a_server if {
	snapshot := fixture.add(gone, "openstack.ports", [fixture.port(8)])
	found := rule.findings with input as snapshot with data.user as fixture.cleaning
	fixture.planned(found) == set()

	# The server may be the cluster's only node, so the load balancer stays too.
	{finding.subject.id | some finding in found} == {"server-8", "web"}
}

test_fires_for_a_users_load_balancer if {
	snapshot := fixture.with_load_balancer(gone, "old", {"name": "mine", "description": "", "tags": []})
	found := rule.findings with input as snapshot with data.user as fixture.cleaning
	count(found) == 1
	fixture.planned(found) == set()
	min(found).message == "its VIP is on the network, and a user made it"
}

test_fires_for_a_vip_port_that_the_user_supplied if {
	snapshot := fixture.add(gone, "openstack.ports", [object.union(vip, {"name": "mine"})])
	found := rule.findings with input as snapshot with data.user as fixture.cleaning
	count(found) == 1
	fixture.planned(found) == set()
}

test_fires_for_a_live_route if {
	snapshot := fixture.add(gone, "openstack.ports", [object.union(fixture.port(1), {"device_id": ""})])
	found := rule.findings with input as snapshot with data.user as fixture.cleaning
	count(found) == 3
	fixture.planned(found) == set()
}

test_quiet_for_what_the_plan_removes_and_for_router_and_metadata_ports if {
	snapshot := fixture.add(gone, "openstack.ports", [vip])
	rule.findings == set() with input as snapshot with data.user as fixture.cleaning
}

test_fires_for_an_amphora_whose_port_is_hidden if {
	elsewhere := {"name": "mine", "description": "", "tags": [], "vip_network_id": "other"}
	found := rule.findings with input as fixture.with_load_balancer(gone, "old", elsewhere) with data.user as fixture.cleaning
	{finding.message | some finding in found} == {"it has a port on the network to reach its members, and a user made it"}

	portless := fixture.with_load_balancer(gone, "old", object.union(elsewhere, {"provider": "ovn"}))
	rule.findings == set() with input as portless with data.user as fixture.cleaning
}

test_quiet_for_ports_that_go_with_a_router_or_a_load_balancer if {
	ports := [object.union(vip, fields) | some fields in [
		{"id": "snat", "name": "", "device_owner": "network:router_centralized_snat", "device_id": "router", "project_id": ""},
		{"name": "loadbalancer-web", "device_owner": "network:f5listener", "device_id": "web"},
		{"id": "self", "name": "local-bigip", "device_owner": "network:f5selfip", "device_id": "subnet-4"},
		{"id": "second-vip", "name": "ovn-lb-vip-additional-1-web"},
	]]
	rule.findings == set() with input as fixture.add(gone, "openstack.ports", ports) with data.user as fixture.cleaning
}

test_names_the_installer_that_made_a_port if {
	port := object.union(vip, {"id": "api", "name": "api-port", "tags": ["openshiftClusterID=prod"]})
	found := rule.findings with input as fixture.add(gone, "openstack.ports", [port]) with data.user as fixture.cleaning
	contains(min(found).message, "OpenShift")
}
