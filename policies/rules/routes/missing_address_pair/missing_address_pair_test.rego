package rules.routes.missing_address_pair_test

import data.lib.fixture
import data.rules.routes.missing_address_pair as rule

missing := fixture.set_pairs(fixture.healthy, 2, ["10.244.2.0/24", "10.0.1.200"])

test_fires_for_the_family_that_lacks_it if {
	found := rule.findings with input as missing
	[action.params | some finding in found; some action in finding.actions] == [{"ip_address": "fd00:244:0:2::/64"}]
}

test_fires_and_explains_a_pair_with_host_bits if {
	some finding in rule.findings with input as fixture.set_pairs(fixture.healthy, 2, ["10.244.2.7/24", "::/0"])
	contains(finding.advice, "10.244.2.7/24 does not count")
}

test_fires_when_no_route_is_left if {
	count(rule.findings) == 1 with input as fixture.remove_routes(missing, "")
}

test_fires_without_an_action_on_anothers_network if {
	snapshot := fixture.change(missing, "openstack.networks", "net", {"project_id": "other"})
	fixture.outline(rule.findings) == [["node-2", "", []]] with input as snapshot
}

test_fires_on_the_port_that_the_route_leads_to if {
	second := object.union(fixture.port(2), {
		"id": "second", "allowed_address_pairs": [],
		"fixed_ips": [{"subnet_id": "subnet-4", "ip_address": "10.0.1.22"}],
	})
	moved := fixture.add_route(fixture.remove_routes(fixture.healthy, "10.244.2."), "10.244.2.0/24", "10.0.1.22")
	found := rule.findings with input as fixture.add(moved, "openstack.ports", [second])
	[finding.evidence.port | some finding in found] == ["second"]
}

test_quiet[name] if {
	some name, snapshot in {
		"healthy": fixture.healthy,
		"wider": fixture.set_pairs(fixture.healthy, 2, ["10.244.0.0/16", "FD00:244:0::/56"]),
		"port security off": fixture.change(missing, "openstack.ports", "port-2", {"port_security_enabled": false}),
	}
	rule.findings == set() with input as snapshot
}

test_quiet_with_a_notice_on_a_cloud_without_pairs if {
	snapshot := json.remove(fixture.healthy, [$"openstack/ports/{i}/allowed_address_pairs" | some i in [0, 1, 2]])
	[rule.findings, rule.skipped, count(rule.notices)] == [set(), set(), 1] with input as snapshot
}

test_skipped_for_an_sriov_port if {
	snapshot := fixture.change(fixture.set_pairs(fixture.healthy, 2, []), "openstack.ports", "port-2", {"binding:vnic_type": "direct"})
	[rule.findings, count(rule.skipped)] == [set(), 1] with input as snapshot
}

test_fires_beside_a_node_that_cannot_be_joined if {
	uncertain := fixture.change(
		fixture.reporting(fixture.healthy, 3, ["10.0.1.99"]),
		"kubernetes.nodes",
		"node-3",
		{"spec": {"providerID": ""}},
	)
	snapshot := fixture.set_pairs(uncertain, 2, ["10.244.2.0/24"])
	fixture.outline(rule.findings) == [["node-2", "", ["port.add-address-pair"]]] with input as snapshot
}

test_host_bits_are_a_warning_while_the_firewall_is_unknown if {
	unknown := fixture.remove(fixture.healthy, "openstack.ports", "metadata-port")
	snapshot := fixture.set_pairs(unknown, 2, ["10.244.2.7/24", "fd00:244:0:2::/64"])
	fixture.outline(rule.findings) == [["node-2", "warning", ["port.add-address-pair"]]] with input as snapshot
}
