package rules.addresses.machine_incomplete_test

import data.lib.fixture
import data.rules.addresses.machine_incomplete as rule

base := fixture.cluster_api("v1beta2")

two_ports(snapshot) := fixture.reporting(fixture.second_port(snapshot, 2), 2, ["10.0.1.12", "10.0.9.12", "10.0.9.66"])

asking(snapshot, ips) := fixture.add(snapshot, "kubernetes.certificatesigningrequests", [fixture.csr("csr-a", 2, ips)])

only(snapshot) := finding if {
	[finding] := [finding | some finding in rule.findings] with input as snapshot
}

test_fires_and_adds_only_what_the_server_has if {
	finding := only(asking(two_ports(base), ["10.0.9.12", "10.0.9.66"]))
	finding.severity == "error"
	finding.message == "it lacks 10.0.9.12 of its server, which blocks CSR csr-a"
	[action.params | some action in finding.actions] == [{"address": "10.0.9.12", "type": "InternalIP", "openstack_machine": true}]
}

test_an_error_only_where_an_approver_checks if {
	object.get(only(two_ports(base)), "severity", "warning") == "warning"
	only(two_ports(fixture.openshift)).severity == "error"
}

test_quiet_for_an_access_ip_until_it_blocks_a_request if {
	access := fixture.change(base, "openstack.servers", "server-2", {"accessIPv4": "198.51.100.1"})
	rule.findings == set() with input as access
	only(asking(access, ["198.51.100.1"])).actions == []
}

test_quiet_for_what_only_the_node_and_the_request_claim if {
	rule.findings == set() with input as asking(fixture.reporting(base, 2, ["10.0.9.66"]), ["10.0.9.66"])
}

test_paused_has_no_actions if {
	only(fixture.change(two_ports(base), "kubernetes.clusters", "prod", {"spec": {"paused": true}})).actions == []
}

test_does_not_apply_without_machines if rule.not_applicable with input as fixture.healthy
