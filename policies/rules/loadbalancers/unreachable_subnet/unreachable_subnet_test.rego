package rules.loadbalancers.unreachable_subnet_test

import data.lib.fixture
import data.rules.loadbalancers.unreachable_subnet as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

# The VIP of Service web is on subnet other-4, which is behind this router.
behind(router, fields) := fixture.add(fixture.add(balanced, "openstack.ports", [interface]), "openstack.routers", [second]) if {
	interface := object.union(fixture.port(8), {
		"network_id": "other", "device_id": router, "device_owner": "network:router_interface",
		"fixed_ips": [{"subnet_id": "other-4", "ip_address": "10.0.2.1"}],
	})
	second := {"id": "second", "routes": [], "external_gateway_info": null}
	moved := object.union({"vip_subnet_id": "other-4", "vip_network_id": "other"}, fields)
	balanced := fixture.add(
		fixture.with_load_balancer(fixture.with_neighbour(fixture.healthy), "web", moved),
		"kubernetes.services",
		[fixture.service("web")],
	)
}

test_fires_for_an_ovn_vip_behind_another_router if count(said(behind("second", {"provider": "ovn"}))) == 1

test_fires_for_members_with_the_wrong_subnet if count(said(behind("second", {"members": [["other-4", "10.0.1.11"]]}))) == 1

test_quiet_for_an_amphora_that_is_plugged_into_the_nodes_subnet if said(behind("second", {})) == set()

test_quiet_behind_the_nodes_router if said(behind("router", {"provider": "ovn"})) == set()
