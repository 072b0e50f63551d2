package lib.pods_test

import data.lib.fixture
import data.lib.pods

test_the_worked_example if {
	[pods.ranges["node-1"], pods.owners["10.244.1.0/24"], pods.mode, pods.links[4]["node-1"], pods.routers.value] == [
		["10.244.1.0/24", "fd00:244:0:1::/64"],
		["node-1"],
		{4: "routed", 6: "routed"},
		[{"port_id": "port-1", "address": "10.0.1.11", "subnet_id": "subnet-4", "family": 4}],
		{"router"},
	] with input as fixture.healthy
}

test_one_family_with_routes_shows_the_mode_of_the_other if {
	pods.modes[6] == {"value": "routed", "origin": "IPv4 is routed"} with input as fixture.remove_routes(fixture.healthy, "fd00")
}

test_with_no_route_and_no_cni_the_mode_is_unknown_but_pairs_still_count if {
	[pods.mode, pods.native] == [{}, {4, 6}] with input as fixture.remove_routes(fixture.healthy, "")
}

test_a_range_is_guessed_only_where_no_setting_agrees_with_the_nodes[cidr] if {
	some cidr, known in {"10.244.0.0/17": true, "172.16.0.0/16": false, "0.0.0.0/0": false}
	snapshot := fixture.add(fixture.healthy, "kubernetes.cloud_controllers", [{"flags": {"cluster-cidr": cidr}}])
	[given, guessed] := [object.keys(pods.cidrs), object.keys(pods.guessed_cidrs)] with input as snapshot
	[4 in given, 4 in guessed] == [known, known == false]
}

test_reads_openshifts_pod_range if {
	configured := fixture.add_configmap(
		fixture.add_daemonset(fixture.healthy, "ovnkube-node", {}),
		"ovnkube-config", {"ovnkube.conf": "[default]\ncluster-subnets=\"10.128.0.0/14/23,fd01::/48/64\"\n"},
	)
	{family: fact.value | some family, fact in pods.cidrs} == {4: ["10.128.0.0/14"], 6: ["fd01::/48"]} with input as configured
}

direct := fixture.add_daemonset(fixture.healthy, "kube-router", {"flags": {"enable-overlay": "false"}})

test_a_direct_network_needs_routes_only_where_gardener_keeps_them if {
	pods.routed == set() with input as direct
	gardener := fixture.flags({"installer": "gardener"})
	pods.routed == {4, 6} with input as direct with data.user as gardener
	pods.routed == set() with input as fixture.remove_routes(direct, "") with data.user as gardener
}

physical := object.union(fixture.node(7), {"spec": {"providerID": ""}})

test_a_node_outside_openstack_is_no_reason_to_skip if {
	pods.doubts == set() with input as fixture.add(fixture.healthy, "kubernetes.nodes", [physical])
}

test_a_cluster_wholly_outside_the_project_is_not_clean if {
	count(pods.unmatched) == 1 with input as fixture.replace_all(fixture.healthy, "kubernetes.nodes", [physical])
}
