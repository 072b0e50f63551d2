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

mapo(spec) := fixture.change(bare(fixture.openshift), "kubernetes.openshift_machines", "machine-2", {"spec": {
	"providerSpec": {"value": spec},
}})

resolved(ids) := fixture.add(capo("v1beta2", {}), "kubernetes.openstackservers", [fixture.openstack_server(2, ids)])

added(snapshot) := result if {
	rule.skipped == set() with input as snapshot
	result := {[a.target.id, a.params.id] | some finding in rule.findings; some a in finding.actions} with input as snapshot
}

gains(snapshot, groups) if added(snapshot) == {["port-2", id] | some id in groups}

test_fires_managed_v1beta1 if {
	gains(capo("v1beta1", {}), {"nodes"})
}

test_fires_by_id if {
	gains(capo("v1beta2", {"securityGroups": [{"id": ssh}]}), {"nodes", ssh})
}

test_fires_by_name if {
	gains(capo("v1beta1", {"securityGroups": [{"filter": {"name": "ssh"}}]}), {"nodes", ssh})
}

test_fires_by_tags if {
	gains(capo("v1beta2", {"securityGroups": [{"filter": {"tags": ["prod"], "notTags": ["prod", "x"]}}]}), {"nodes", ssh})
}

test_fires_excluded_by_a_tag if {
	gains(capo("v1beta2", {"securityGroups": [{"filter": {"name": "ssh", "notTagsAny": ["prod"]}}]}), {"nodes"})
}

test_fires_the_ports_own_replace_the_managed if {
	gains(capo("v1beta2", {"ports": [{"securityGroups": [{"id": ssh}]}]}), {ssh})
}

test_quiet_security_off_v1beta1 if {
	gains(capo("v1beta1", {"ports": [{"disablePortSecurity": true}]}), set())
}

test_quiet_security_off_v1beta2 if {
	gains(capo("v1beta2", {"ports": [{"enablePortSecurity": false}]}), set())
}

test_fires_security_on_v1beta2 if {
	gains(capo("v1beta2", {"ports": [{"enablePortSecurity": true}]}), {"nodes"})
}

test_fires_resolved if {
	gains(resolved(["nodes", ssh]), {"nodes", ssh})
}

test_fires_resolved_to_a_group_since_made_again if {
	gains(resolved(["dead"]), {"nodes"})
}

test_fires_a_port_that_the_spec_does_not_describe if {
	gains(fixture.second_port(capo("v1beta2", {}), 2), {"nodes"})
}

test_fires_openshift if {
	gains(mapo({}), {"nodes"})
}

test_fires_openshift_by_tags if {
	gains(mapo({"securityGroups": [{"filter": {"tags": "admin,prod"}}]}), {ssh})
}

test_fires_openshift_the_ports_own if {
	gains(mapo({"networks": [], "ports": [{"networkID": "net", "securityGroups": [ssh]}]}), {ssh})
}

test_quiet_openshift_security_off if {
	gains(mapo({"networks": [{"uuid": "net", "portSecurity": false}]}), set())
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

test_a_port_that_cannot_be_matched_is_skipped_unless_the_machine_is_being_built if {
	snapshot := capo("v1beta2", {"ports": [{}, {}]})
	count(rule.skipped) == 1 with input as snapshot

	building := {"metadata": {"creationTimestamp": fixture.just_now}, "status": {"phase": "Provisioning"}}
	rule.skipped == set() with input as fixture.change(snapshot, "kubernetes.machines", "machine-2", building)
}

test_fires_and_explains_the_traffic_when_the_managed_group_is_gone if {
	cluster := fixture.change(
		fixture.cluster_api("v1beta1"), "kubernetes.openstackclusters",
		"prod", {"status": {"workerSecurityGroup": {"id": "gone"}}},
	)
	found := rule.findings with input as cluster
	explained := {effect.subject.name | some finding in found; some effect in finding.explains; effect.rule == "connectivity/pod-traffic"}
	explained == {"node-2", "node-3"}
}
