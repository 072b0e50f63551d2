package rules.connectivity.missing_port_group_test

import data.lib.fixture
import data.rules.connectivity.missing_port_group as rule

ssh := "00000000-0000-4000-8000-000000000022"

with_ssh(snapshot) := fixture.add(snapshot, "openstack.security_groups", [object.union(fixture.group(ssh, []), {
	"name": "ssh",
	"tags": ["admin", "prod"],
})])

bare(snapshot) := fixture.change(with_ssh(snapshot), "openstack.ports", "port-2", {"security_groups": []})

capo(version, spec) := fixture.change(bare(fixture.cluster_api(version)), "kubernetes.openstackmachines", "node-2", {"spec": spec})

mapo(spec) := fixture.change(bare(fixture.openshift), "kubernetes.openshift_machines", "machine-2", {"spec": {"providerSpec": {"value": spec}}})

resolved(ids) := fixture.add(capo("v1beta2", {}), "kubernetes.openstackservers", [fixture.openstack_server(2, ids)])

added(snapshot) := result if {
	rule.skipped == set() with input as snapshot
	result := {[a.target.id, a.params.id] | some finding in rule.findings; some a in finding.actions} with input as snapshot
}

# Each case is a snapshot and the groups that port-2 gains.
cases := {
	"managed, v1beta1": [capo("v1beta1", {}), {"nodes"}],
	"by ID": [capo("v1beta2", {"securityGroups": [{"id": ssh}]}), {"nodes", ssh}],
	"by name": [capo("v1beta1", {"securityGroups": [{"filter": {"name": "ssh"}}]}), {"nodes", ssh}],
	"by tags": [capo("v1beta2", {"securityGroups": [{"filter": {"tags": ["prod"], "notTags": ["prod", "x"]}}]}), {"nodes", ssh}],
	"excluded by a tag": [capo("v1beta2", {"securityGroups": [{"filter": {"name": "ssh", "notTagsAny": ["prod"]}}]}), {"nodes"}],
	"the port's own replace the managed": [capo("v1beta2", {"ports": [{"securityGroups": [{"id": ssh}]}]}), {ssh}],
	"security off, v1beta1": [capo("v1beta1", {"ports": [{"disablePortSecurity": true}]}), set()],
	"security off, v1beta2": [capo("v1beta2", {"ports": [{"enablePortSecurity": false}]}), set()],
	"security on, v1beta2": [capo("v1beta2", {"ports": [{"enablePortSecurity": true}]}), {"nodes"}],
	"resolved": [resolved(["nodes", ssh]), {"nodes", ssh}],
	"resolved to a group since made again": [resolved(["dead"]), {"nodes"}],
	"a port that the spec does not describe": [fixture.second_port(capo("v1beta2", {}), 2), {"nodes"}],
	"OpenShift": [mapo({}), {"nodes"}],
	"OpenShift, by tags": [mapo({"securityGroups": [{"filter": {"tags": "admin,prod"}}]}), {ssh}],
	"OpenShift, the port's own": [mapo({"networks": [], "ports": [{"networkID": "net", "securityGroups": [ssh]}]}), {ssh}],
	"OpenShift, security off": [mapo({"networks": [{"uuid": "net", "portSecurity": false}]}), set()],
}

test_fires_as_the_spec_says[name] if {
	some name, [snapshot, groups] in cases
	added(snapshot) == {["port-2", id] | some id in groups}
}

roles := fixture.change(with_ssh(fixture.cluster_api("v1beta2")), "kubernetes.openstackclusters", "prod", {
	"spec": {"bastion": {"spec": {"flavor": {"filter": {"name": "small"}}, "image": {"filter": {"name": "node"}}}}},
	"status": {
		"controlPlaneSecurityGroup": {"id": ssh, "name": "ssh"},
		"bastionSecurityGroup": {"id": ssh, "name": "ssh"},
		"bastion": {"id": "server-7"},
	},
})

test_fires_for_the_control_plane_and_the_bastion if {
	added(fixture.add(roles, "openstack.ports", [fixture.port(7)])) == {["port-1", ssh], ["port-7", ssh]}
}

test_fires_without_an_action_for_a_group_that_is_gone if {
	snapshot := mapo({"securityGroups": [{"name": "gone"}]})
	count(rule.findings) == 1 with input as snapshot
	added(snapshot) == set()
}

test_skips_when_an_unreadable_group_may_be_the_one if {
	snapshot := fixture.change(mapo({"securityGroups": [{"name": "theirs"}]}), "openstack.ports", "port-2", {"security_groups": ["x"]})
	rule.findings == set() with input as snapshot
	count(rule.skipped) == 1 with input as snapshot
}

test_quiet_when_healthy if {
	every snapshot in [fixture.cluster_api("v1beta1"), fixture.cluster_api("v1beta2"), fixture.openshift] {
		rule.findings | rule.skipped == set() with input as snapshot
	}
}

test_quiet_without_managed_groups if {
	added(json.remove(capo("v1beta2", {}), ["/kubernetes/openstackclusters/0/spec/managedSecurityGroups"])) == set()
}
