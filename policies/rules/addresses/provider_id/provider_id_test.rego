package rules.addresses.provider_id_test

import data.lib.fixture
import data.rules.addresses.provider_id as rule

with_controller := fixture.add(fixture.healthy, "kubernetes.cloud_controllers", [{"flags": {}}])

with_id(id) := fixture.change(with_controller, "kubernetes.nodes", "node-2", {"spec": {"providerID": id}})

keys(snapshot) := found if {
	found := {$"{finding.subject.name} {finding.key}" | some finding in rule.findings} with input as snapshot
}

actions(snapshot) := found if {
	count(rule.findings) == 1 with input as snapshot
	found := [action.params | some finding in rule.findings; some action in finding.actions] with input as snapshot
}

test_fires_and_sets_an_empty_id if actions(with_id("")) == [{"provider_id": "openstack:///server-2"}]

test_a_name_alone_sets_nothing if {
	actions(fixture.reporting(with_id(""), 2, ["10.0.1.99"])) == []
}

test_two_matching_servers_set_nothing if {
	twin := fixture.add(with_id(""), "openstack.servers", [object.union(fixture.server(2), {"id": "twin"})])
	actions(fixture.add(twin, "openstack.ports", [object.union(fixture.port(2), {"id": "p", "device_id": "twin"})])) == []
}

test_fires_when_malformed if {
	every id in ["server-2", "openstack://server-2", "openstack:///", "OpenStack:///server-2", "openstack:////server-2"] {
		keys(with_id(id)) == {"node-2 malformed"}
	}
}

test_fires_on_both_nodes_that_share if {
	keys(with_id("openstack:///server-1")) == {"node-1 shared", "node-2 shared", "node-2 contradicted"}
}

test_fires_for_another_region if keys(with_id("openstack://RegionTwo/server-2")) == {"node-2 region"}

test_fires_for_another_provider_beside_the_controller if {
	fixture.outline(rule.findings) == [["node-2", "", []]] with input as with_id("k3s://node-2")
}

test_quiet_where_no_id_is_expected[id] if {
	some id in ["", "k3s://node-2"]
	rule.findings == set() with input as fixture.replace_all(with_id(id), "kubernetes.cloud_controllers", [])
}

test_fires_for_the_taint_alone if {
	spec := {"providerID": "", "taints": [{"key": "node.cloudprovider.kubernetes.io/uninitialized"}]}
	actions(fixture.change(fixture.healthy, "kubernetes.nodes", "node-2", {"spec": spec})) == [{"provider_id": "openstack:///server-2"}]
}

test_a_node_outside_openstack_is_info[id] if {
	some id in ["", "metal3://edge/host"]
	physical := fixture.add(with_controller, "kubernetes.nodes", [object.union(fixture.node(7), {"spec": {"providerID": id}})])
	fixture.outline(rule.findings) == [["node-7", "info", []]] with input as physical
}

test_quiet_for_every_accepted_form if {
	every id in ["openstack:///server-2", "openstack://RegionOne/server-2", "/server-2"] {
		rule.findings == set() with input as with_id(id)
	}
}

test_fires_when_the_machine_names_another_server if {
	other := {"spec": {"providerID": "openstack:///server-7"}}
	keys(fixture.change(fixture.cluster_api("v1beta2"), "kubernetes.machines", "machine-2", other)) == {"node-2 fleet/machine-2"}
}

test_an_empty_id_is_spelled_as_its_machine_does if {
	regional := {"spec": {"providerID": "openstack://RegionOne/server-2"}}
	snapshot := fixture.change(fixture.cluster_api("v1beta2"), "kubernetes.machines", "machine-2", regional)
	empty := fixture.change(snapshot, "kubernetes.nodes", "node-2", {"spec": {"providerID": ""}})
	actions(empty) == [{"provider_id": "openstack://RegionOne/server-2"}]
}

test_nothing_is_set_while_the_cloud_controller_is_down if {
	taint := {"spec": {"taints": [{"key": "node.cloudprovider.kubernetes.io/uninitialized"}]}}
	down := {
		"metadata": {"namespace": "kube-system", "name": "occm"},
		"spec": {"template": {"spec": {"containers": [{"image": "openstack-cloud-controller-manager"}]}}},
		"status": {"desiredNumberScheduled": 1},
	}
	actions(fixture.add(fixture.change(with_id(""), "kubernetes.nodes", "node-2", taint), "kubernetes.daemonsets", [down])) == []
}
