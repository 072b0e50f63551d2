package rules.leftovers.port_test

import data.lib.fixture
import data.rules.leftovers.port as rule

unbound := object.union(
	fixture.port(8),
	{"device_id": "", "device_owner": "", "description": "Created by cluster-api-provider-openstack cluster prod"},
)

stray := fixture.add(fixture.balanced, "openstack.ports", [unbound])

machine := {
	"metadata": {"namespace": "default", "name": "node-1"},
	"spec": {
		"clusterName": "prod",
		"providerID": "openstack:///server-1",
		"infrastructureRef": {"kind": "OpenStackMachine", "name": "node-1"},
	},
}

managed := fixture.add(
	fixture.add(stray, "kubernetes.machines", [machine]),
	"kubernetes.clusters",
	[{"metadata": {"namespace": "default", "name": "prod"}}],
)

test_fires_for_our_cluster if {
	found := rule.findings with input as managed
	count(found) == 1
	fixture.planned(found) == {"port.delete port-8"}
}

test_fires_in_cleanup if {
	snapshot := fixture.deleted(stray)
	found := rule.findings with input as snapshot with data.user as fixture.cleaning
	count(found) == 1
	fixture.planned(found) == {"port.delete port-8"}
}

test_no_action_while_paused if {
	snapshot := fixture.change(managed, "kubernetes.clusters", "prod", {"spec": {"paused": true}})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
}

test_quiet_for_a_vip_port if {
	snapshot := fixture.change(managed, "openstack.loadbalancers", "web", {"vip_port_id": "port-8"})
	rule.findings == set() with input as snapshot
}

test_quiet_for_a_port_that_a_machine_names if {
	snapshot := fixture.add(managed, "kubernetes.openstackservers", [{"status": {"resources": {"ports": [{"id": "port-8"}]}}}])
	rule.findings == set() with input as snapshot
}

test_quiet_for_a_shared_address if {
	snapshot := fixture.change(managed, "openstack.ports", "port-1", {"allowed_address_pairs": [{"ip_address": "10.0.1.18"}]})
	rule.findings == set() with input as snapshot
}

test_quiet_for_a_port_with_a_floating_ip if {
	snapshot := fixture.add(managed, "openstack.floatingips", [fixture.floating_ip("x", "port-8")])
	rule.findings == set() with input as snapshot
}

test_quiet_for_a_longer_name if {
	theirs := {"description": "Created by cluster-api-provider-openstack cluster default-eu-prod"}
	snapshot := fixture.deleted(fixture.change(stray, "openstack.ports", "port-8", theirs))
	rule.findings == set() with input as snapshot with data.user as fixture.cleaning
}

test_quiet_but_skipped_without_machines if {
	snapshot := fixture.missing(managed, "kubernetes.openstackservers", "forbidden")
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 1 with input as snapshot
}
