package rules.machines.not_deleted_test

import data.lib.fixture
import data.rules.machines.not_deleted as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

cluster := fixture.cluster_api("v1beta2")

deleted(since) := fixture.change(cluster, "kubernetes.machines", "machine-2", {
	"metadata": {"deletionTimestamp": since},
	"status": {"conditions": [
		{"type": "UpToDate", "status": "False", "message": "Version v1.34.1, v1.35.0 required"},
		{"type": "Deleting", "status": "True", "message": "Drain not completed yet"},
	]},
})

test_fires_with_the_condition if {
	endswith(
		min(said(deleted(fixture.long_ago))),
		`node-2 is still ACTIVE. The condition Deleting of the Machine says: "Drain not completed yet"`,
	)
}

test_fires_for_a_locked_server if {
	contains(min(said(fixture.change(deleted(fixture.long_ago), "openstack.servers", "server-2", {"locked": true}))), "is locked")
}

test_fires_for_the_cluster if {
	said(fixture.change(cluster, "kubernetes.clusters", "prod", {"metadata": {"deletionTimestamp": fixture.long_ago}})) == {
		"it has been in deletion since 2026-01-01T12:00:00Z",
	}
}

test_names_the_load_balancer_that_blocks_the_network if {
	recorded := {"metadata": {"deletionTimestamp": fixture.long_ago}, "status": {"network": {"id": "net"}}}
	blocked := fixture.with_load_balancer(fixture.change(cluster, "kubernetes.openstackclusters", "prod", recorded), "web", {
		"members": [["subnet-4", "10.0.1.99"]],
		"tags": ["kube_cluster_id_former"],
	})
	found := rule.findings with input as blocked
	contains(min(found).message, "kube_service_prod_default_web")
	contains(fixture.advice(min(found)), "--cluster-name prod --cluster-uid former")
}

test_names_the_port_that_neutron_means[refusal] if {
	some refusal, want in {
		"Security Group old in use.": "security group workers is still used by the unattached port leaked.",
		"Unable to complete operation on network net. There are one or more ports still in use": "is still used by port ",
	}
	port := {"id": "p", "name": "leaked", "network_id": "other", "device_id": "", "device_owner": "", "security_groups": ["old"]}
	left := fixture.add(fixture.add(cluster, "openstack.ports", [port]), "openstack.security_groups", [{"id": "old", "name": "workers"}])
	going := fixture.change(left, "kubernetes.openstackclusters", "prod", {"metadata": {"deletionTimestamp": fixture.long_ago}})
	contains(min(said(fixture.with_event(going, {"kind": "OpenStackCluster", "namespace": "fleet", "name": "prod"}, "Failed", refusal))), want)
}

test_quiet_during_a_rollout if said(deleted(fixture.just_now)) == set()

test_fires_for_credentials_that_were_deleted_first if {
	snapshot := fixture.looked_up(deleted(fixture.long_ago), "Secret", "fleet/credentials", "not-found")
	contains(min(said(snapshot)), "the Secret fleet/credentials with the provider's credentials does not exist")
}

test_fires_and_does_not_blame_a_lock_that_is_gone if {
	unlocked := fixture.change(deleted(fixture.long_ago), "openstack.servers", "server-2", {"locked": false})
	subject := {"kind": "OpenStackMachine", "namespace": "fleet", "name": "node-2"}
	not contains(min(said(fixture.with_event(unlocked, subject, "FailedDeleteServer", "Instance server-2 is locked"))), "locked")
}
