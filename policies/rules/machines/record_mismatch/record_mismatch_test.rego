package rules.machines.record_mismatch_test

import data.lib.fixture
import data.rules.machines.record_mismatch as rule

causes(snapshot) := [finding.cause | some finding in found] if found := rule.findings with input as snapshot

cluster := fixture.cluster_api("v1beta1")

recorded(snapshot, n, status) := fixture.change(snapshot, "kubernetes.openstackmachines", $"node-{n}", {"status": status})

missing := {"conditions": [{"type": "InstanceReady", "status": "False", "reason": "InstanceNotFound"}]}

test_fires_once_if_every_server_is_missed if {
	snapshot := recorded(recorded(recorded(cluster, 1, missing), 2, missing), 3, missing)
	causes(snapshot) == ["The machine controller looks in another project or region"]
}

test_fires_for_one_machine[cause] if {
	some cause, status in {
		"The machine controller cannot find a server that runs": missing,
		"The Machine's objects name different servers": {"instanceID": "server-9"},
		"The provider has recorded a failure that is over": {"instanceID": "server-2", "instanceState": "ERROR"},
	}
	causes(recorded(cluster, 2, status)) == [cause]
}

test_quiet[name] if {
	failed := recorded(cluster, 2, {"instanceState": "ERROR"})
	some name, snapshot in {
		"healthy": recorded(cluster, 2, {"instanceID": "server-2", "instanceState": "ACTIVE"}),
		"Nova agrees": fixture.change(failed, "openstack.servers", "server-2", {"status": "ERROR"}),
		"just recovered": fixture.change(failed, "openstack.servers", "server-2", {"updated": fixture.just_now}),
		"really gone": fixture.remove(recorded(cluster, 2, missing), "openstack.servers", "server-2"),
	}
	causes(snapshot) == []
}

made_for(name, groups) := fixture.add(fixture.add(cluster, "openstack.servers", [fixture.server(4)]), "openstack.ports", [object.union(
	fixture.port(4),
	{"description": $"Created by cluster-api-provider-openstack cluster {name}", "security_groups": groups},
)])

root_volume(owner) := fixture.add(
	fixture.change(cluster, "kubernetes.machines", "machine-2", {"metadata": {"labels": {"cluster.x-k8s.io/deployment-name": "md"}}}),
	"openstack.volumes", [object.union(fixture.volume(1, []), {"description": $"Root volume for {owner}"})],
)

bastion := fixture.add(cluster, "kubernetes.openstackservers", [{
	"metadata": {"namespace": "fleet", "name": "prod-bastion"},
	"status": {"instanceID": "lost", "ready": true},
}])

test_fires_for_what_only_one_side_has[cause] if {
	some cause, snapshot in {
		"A server that Cluster API made has no Machine": made_for("prod", ["nodes"]),
		"A volume that Cluster API made has no Machine": root_volume("md-b2c4d-x7k9z"),
		"The bastion's server no longer exists": fixture.looked_up(bastion, "Server", "lost", "not-found"),
	}
	causes(snapshot) == [cause]
}

test_quiet_without_proof_that_a_record_is_lost[name] if {
	ours := made_for("prod", ["nodes"])
	some name, snapshot in {
		"another cluster's server": made_for("test", ["nodes"]),
		"a namesake's server on the same network": made_for("prod", ["theirs"]),
		"a server that is being built": fixture.add(ours, "kubernetes.openstackservers", [fixture.openstack_server(4, [])]),
		"during a move": fixture.change(ours, "kubernetes.clusters", "prod", {"spec": {"paused": true}}),
		"records that cannot be read": fixture.missing(ours, "kubernetes.openstackservers", "forbidden"),
		"another cluster's volume": root_volume("md-eu-b2c4d-x7k9z"),
		"a bastion that Nova was not asked for": bastion,
	}
	causes(snapshot) == []
}

balancer_named_in(subnet_id) := fixture.change(balanced, "kubernetes.openstackclusters", name, {"status": status}) if {
	balanced := fixture.with_load_balancer(fixture.cluster_api("v1beta1"), "api", {})
	name := balanced.kubernetes.openstackclusters[0].metadata.name
	status := {"apiServerLoadBalancer": {"id": "api", "loadBalancerNetwork": {"subnets": [{"id": subnet_id}]}}}
}

test_fires_for_an_api_load_balancer_in_another_subnet if {
	count(rule.findings) == 1 with input as balancer_named_in("other")
	count(rule.findings) == 0 with input as balancer_named_in("subnet-4")
}

test_fires_with_the_command_that_clears_the_failure if {
	some finding in rule.findings with input as recorded(cluster, 2, object.union(missing, {"failureMessage": "deleted"}))
	contains(fixture.advice(finding), "kubectl patch --management -n fleet --subresource status")
}
