package rules.leftovers.repair_group_test

import data.lib.fixture
import data.lib.internal.proof
import data.rules.leftovers.repair_group

pods := {"remote_ip_prefix": "10.244.0.0/16", "description": "pod traffic"}

kubelet := {"remote_ip_prefix": "10.0.1.11/32", "protocol": "tcp", "port_range_min": 10250, "port_range_max": 10250}

node_ports := {"protocol": "tcp", "port_range_min": 30000, "port_range_max": 32767, "description": "Node Port Services"}

clients := object.union(node_ports, {"remote_ip_prefix": "198.51.100.0/24"})

web := [service | some service in fixture.published.kubernetes.services; service.metadata.name == "web"][0]

service_group := $"lb-sg-{web.metadata.uid}-default-web"

mark := {"description": $"Made by kubectl-openstack for cluster {fixture.healthy.cluster.uid}"}

# Ports 1 and 2 have the plugin's group with one rule, beside the group `nodes`.
repaired(snapshot, rule) := fixture.change(first, "openstack.ports", "port-2", groups) if {
	own := object.union(fixture.group("own", [fixture.rule(rule)]), mark)
	groups := {"security_groups": ["nodes", "own"]}
	first := fixture.change(fixture.add(snapshot, "openstack.security_groups", [own]), "openstack.ports", "port-1", groups)
}

with_ingress(rules) := fixture.set_ingress(fixture.healthy, rules)

managed(declared, rules) := fixture.change(snapshot, "kubernetes.openstackclusters", "prod", fields) if {
	snapshot := fixture.set_ingress(fixture.cluster_api("v1beta1"), rules)
	fields := {"spec": {"managedSecurityGroups": {"allNodesSecurityGroupRules": declared}}}
}

# A second group is on both ports, and alone admits the pods.
beside(fields) := fixture.change(first, "openstack.ports", "port-2", groups) if {
	other := object.union(fixture.group("other", [fixture.rule(pods)]), fields)
	groups := {"security_groups": ["nodes", "other", "own"]}
	snapshot := fixture.add(repaired(with_ingress([]), pods), "openstack.security_groups", [other])
	first := fixture.change(snapshot, "openstack.ports", "port-1", groups)
}

detach := {"verb": "port.remove-security-group", "target": {"kind": "Port", "id": "port-1"}, "params": {"id": "own"}}

delete := {"verb": "security-group.delete", "target": {"kind": "SecurityGroup", "id": "own"}}

spare := {
	"the same rule": repaired(with_ingress([pods]), pods),
	"two halves": repaired(with_ingress([{"remote_ip_prefix": "10.244.0.0/17"}, {"remote_ip_prefix": "10.244.128.0/17"}]), pods),
	"a remote group": repaired(with_ingress([{"remote_group_id": "nodes"}]), kubelet),
	"a second group": beside({}),
	"a rule of the provider": repaired(managed([], [node_ports]), clients),
	"a declared rule": repaired(managed([{"name": "pods", "direction": "ingress", "remoteIPPrefix": "10.244.0.0/16"}], [pods]), pods),
}

test_fires_once_other_groups_admit_as_much[name] if {
	some name, snapshot in spare
	[finding] := sort(repair_group.findings) with input as snapshot
	[[action.verb, action.target.id] | some action in finding.actions] == [
		["port.remove-security-group", "port-1"],
		["port.remove-security-group", "port-2"],
		["security-group.delete", "own"],
	]
	every action in finding.actions {
		proof.of(action).proof with input as snapshot
	}
}

needed := {
	"no other rule": repaired(with_ingress([]), pods),
	"only the present pods": repaired(with_ingress([{"remote_ip_prefix": "10.244.0.0/22"}]), pods),
	"only TCP and UDP": repaired(with_ingress([object.union(pods, {"protocol": name}) | some name in ["tcp", "udp"]]), pods),
	"the other family": repaired(with_ingress([{"ethertype": "IPv6"}]), pods),
	"a remote group, which may leave pods out": repaired(with_ingress([{"remote_group_id": "nodes"}]), pods),
	"one port lacks the other group": fixture.change(spare["the same rule"], "openstack.ports", "port-2", {"security_groups": ["own"]}),
	"a rule names the group": repaired(with_ingress([pods, {"remote_group_id": "own"}]), pods),
	"another group of the plugin": beside(mark),
	"the group of a deleted Service": beside({"name": "lb-sg-77777777-0000-4000-8000-000000000000-default-old"}),
	"a managed group whose spec was not read": beside({"name": "k8s-cluster-fleet-prod-secgroup-worker"}),
	"a rule that the provider will delete": repaired(managed([], [pods]), pods),
	"a rule with only the provider's description": repaired(managed([], [object.union(pods, {"description": "Kubelet API"})]), pods),
	"a node port rule that the provider did not make": repaired(managed([], [clients]), clients),
	"the group of a live Service": object.union(beside({"name": service_group}), {"kubernetes": {"services": [web]}}),
	"a shared group": fixture.change(spare["the same rule"], "openstack.security_groups", "own", {"shared": true}),
	"unread grants": fixture.missing(spare["the same rule"], "openstack.rbac_policies", "forbidden"),
}

test_quiet_and_without_a_proof_while_a_packet_could_be_lost[name] if {
	some name, snapshot in needed
	repair_group.findings == set() with input as snapshot
	proof.of(detach).refusal with input as snapshot
	proof.of(delete).refusal with input as snapshot
}

test_quiet_on_unread_ports if {
	repair_group.findings == set() with input as fixture.missing(spare["the same rule"], "openstack.ports", "failed")
}
