package views.lasting_test

import data.lib.fixture
import data.lib.internal.managed_rules
import data.views.lasting

pods := {"remote_ip_prefix": "10.244.0.0/16", "description": "pod traffic"}

kubelet := {
	"remote_ip_prefix": "10.0.1.11/32", "protocol": "tcp", "port_range_min": 10250, "port_range_max": 10250,
	"description": "control plane traffic",
}

# The nodes with these numbers have the plugin's group, and their group `nodes` admits nothing.
repaired(snapshot, rules, holders) := fixture.replace_all(grouped, "openstack.ports", ports) if {
	own := object.union(fixture.group("own", [fixture.rule(rule) | some rule in rules]), {
		"description": $"Made by kubectl-openstack for cluster {snapshot.cluster.uid}",
	})
	grouped := fixture.add(fixture.set_ingress(snapshot, []), "openstack.security_groups", [own])
	ports := [object.union(port, {"security_groups": groups}) |
		some port in snapshot.openstack.ports
		groups := array.concat(port.security_groups, ["own" | some n in holders; port.id == $"port-{n}"])
	]
}

everywhere := repaired(fixture.healthy, [pods], [1, 2, 3])

items(snapshot, ask) := found if {
	whole := object.union({"format": "terraform", "steps": [], "spared": [], "edits": [], "narrowed": false}, ask)
	found := lasting.fix(whole).items with input as snapshot with data.user as fixture.flags({"cidrs": ["10.244.0.0/16"]})
}

# The group of each rule that is code.
homes(snapshot, ask) := [object.get(item.resource.attributes[0], "value", "a new group") |
	some item in items(snapshot, ask)
	item.resource.type == "openstack_networking_secgroup_rule_v2"
]

operations(snapshot) := [operation |
	some item in items(snapshot, {"format": "patch"})
	some operation in array.slice(item.patch.operations, 3, 99)
]

change_group(snapshot, fields) := fixture.change(snapshot, "openstack.security_groups", "nodes", fields)

test_a_repair_moves_to_the_clusters_own_group if homes(everywhere, {}) == ["nodes"]

test_a_node_that_may_have_the_traffic_does_not_rule_its_group_out if {
	homes(repaired(fixture.healthy, [pods], [2, 3]), {}) == ["nodes"]
}

two := repaired(fixture.healthy, [pods], [2, 3])

test_a_group_that_would_admit_more_or_be_reverted_takes_no_rule[name] if {
	some name, [snapshot, ask] in {
		"another server": [fixture.add(everywhere, "openstack.ports", [fixture.port(9)]), {}],
		"shared": [change_group(everywhere, {"shared": true}), {}],
		"another project's": [change_group(everywhere, {"project_id": "other"}), {}],
		"unread grants": [fixture.missing(everywhere, "openstack.rbac_policies", "forbidden"), {}],
		"default": [change_group(everywhere, {"name": "default"}), {}],
		"an installer's": [change_group(everywhere, {"name": "nodes.prod.k8s.local"}), {}],
		"a waived node": [two, {"spared": [{"kind": "Node", "name": "node-1"}]}],
		"a held port": [two, {"spared": [{"kind": "Port", "id": "port-1"}]}],
		"a cordoned node": [fixture.change(two, "kubernetes.nodes", "node-1", {"spec": {"unschedulable": true}}), {}],
		"not needed on the others": [repaired(fixture.healthy, [{"remote_ip_prefix": "198.51.100.0/24", "description": "clients"}], [2]), {}],
	}
	homes(snapshot, ask) == ["a new group"]
}

test_an_old_rule_that_nothing_needs_has_a_gate if {
	[item] := items(repaired(fixture.healthy, [{"remote_ip_prefix": "198.51.100.0/24", "description": "mine"}], [1, 2, 3]), {})
	item.actions[0].needs == ["disruptive"]
}

test_a_rule_of_someone_else_is_no_code if homes(repaired(fixture.healthy, [{"protocol": "tcp"}], [1, 2, 3]), {}) == []

test_the_pods_of_future_nodes_are_admitted if {
	rules := [object.union(pods, {"remote_ip_prefix": range}) | some range in ["10.244.1.0/24", "10.244.2.0/23"]]
	[item] := items(repaired(fixture.healthy, rules, [1, 2, 3]), {})
	{"name": "remote_ip_prefix", "value": "10.244.0.0/16"} in item.resource.attributes
}

test_a_narrowed_run_leaves_earlier_repairs_out if homes(everywhere, {"narrowed": true}) == []

route(verb) := {
	"id": verb, "verb": verb, "why": "why", "target": {"kind": "Router", "id": "router", "name": "router"},
	"params": {"destination": "10.244.2.0/24", "nexthop": "10.0.1.12"},
}

resources(snapshot, steps) := [item.resource.type | some item in items(snapshot, {"steps": steps})]

test_a_route_is_code_only_where_nothing_else_keeps_it if {
	added := [route("router.add-route")]
	resources(fixture.healthy, added) == ["openstack_networking_router_route_v2"]
	resources(fixture.healthy, [route("router.remove-route"), route("router.add-route")]) == []
	resources(fixture.missing(fixture.healthy, "kubernetes.cloud_controllers", "forbidden"), added) == []
	resources(fixture.healthy, added) == [] with data.lib.pods.controller_families as {4}
}

cluster_api(version, spec) := fixture.change(snapshot, "kubernetes.openstackclusters", "prod", fields) if {
	fields := {"spec": {"managedSecurityGroups": spec}}
	snapshot := repaired(fixture.cluster_api(version), [pods], [1, 2, 3])
}

entry := {"name": "ingress-all-protocols-10-244-0-0-16", "direction": "ingress", "etherType": "IPv4", "remoteIPPrefix": "10.244.0.0/16"}

test_a_list_is_made_only_if_it_is_still_missing[version] if {
	some version, field in {"v1beta1": "allNodesSecurityGroupRules", "v1beta2": "clusterNodesSecurityGroupRules"}
	path := $"/spec/managedSecurityGroups/{field}"
	operations(cluster_api(version, {})) == [
		{"op": "test", "path": path, "value": null},
		{"op": "add", "path": path, "value": []},
		{"op": "add", "path": $"{path}/-", "value": object.union(entry, {"description": "pod traffic"})},
	]
}

test_an_entry_is_appended_under_a_free_name if {
	[operation] := operations(cluster_api("v1beta1", {"allNodesSecurityGroupRules": [object.union(entry, {"protocol": "tcp"})]}))
	operation.value.name == $"{entry.name}-2"
}

test_no_code_stands_in_for_a_deleted_managed_group if {
	status := {"status": {"workerSecurityGroup": {"id": "gone"}}}
	snapshot := fixture.change(cluster_api("v1beta1", {}), "kubernetes.openstackclusters", "prod", status)
	operations(snapshot) == []
}

test_no_patch_that_would_be_reverted_or_repeated[name] if {
	some name, snapshot in {
		"there already": cluster_api("v1beta1", {"allNodesSecurityGroupRules": [object.union(entry, {"name": "pods"})]}),
		"paused": fixture.change(cluster_api("v1beta1", {}), "kubernetes.clusters", "prod", {"spec": {"paused": true}}),
		"ClusterClass": fixture.change(cluster_api("v1beta1", {}), "kubernetes.clusters", "prod", {"spec": {"topology": {"class": "c"}}}),
		"another server": fixture.add(cluster_api("v1beta1", {}), "openstack.ports", [fixture.port(9)]),
	}
	count(items(snapshot, {"format": "patch"})) == 1
	operations(snapshot) == []
}

# Only the OpenStackMachine names the fourth server so far.
joining(snapshot) := fixture.add(fixture.add(served, "kubernetes.machines", [machine]), "kubernetes.openstackmachines", [source]) if {
	served := fixture.add(fixture.add(snapshot, "openstack.ports", [fixture.port(4)]), "openstack.servers", [fixture.server(4)])
	machine := json.remove(fixture.machine("v1beta1", 4), ["spec/providerID", "status/nodeRef"])
	source := object.union(snapshot.kubernetes.openstackmachines[2], {
		"metadata": {"name": machine.spec.infrastructureRef.name},
		"status": {"instanceID": fixture.server(4).id},
	})
}

test_a_joining_machine_keeps_no_rule_from_its_group if {
	between := object.union(pods, {"remote_ip_prefix": "10.0.1.11/32"})
	rules := [between, object.union(between, {"remote_ip_prefix": "10.0.1.12/31"})]
	[item] := items(joining(repaired(fixture.cluster_api("v1beta1"), rules, [1, 2, 3])), {"format": "patch"})
	item.patch.operations[5].value.remoteManagedGroups == ["controlplane", "worker"]

	# Guards and an organisation's rules judge what the provider will make.
	[action.params | some action in item.actions] == [{
		"description": "pod traffic", "direction": "ingress", "ethertype": "IPv4", "remote_group_id": "nodes",
	}]
}

test_a_port_that_reserves_the_nodes_address_is_no_stranger if {
	idle := object.union(fixture.port(9), {"device_id": "", "device_owner": ""})
	reserved := fixture.add(everywhere, "openstack.ports", [idle])
	homes(reserved, {}) == ["a new group"]
	pairs := {"allowed_address_pairs": [{"ip_address": fixed.ip_address} | some fixed in idle.fixed_ips]}
	homes(fixture.change(reserved, "openstack.ports", "port-1", pairs), {}) == ["nodes"]
}

test_one_rule_has_one_address if {
	found := items(repaired(fixture.healthy, [pods, object.union(pods, {"description": "other"})], [1, 2, 3]), {})
	count({item.resource.name | some item in found}) == 1
}

test_a_name_to_paste_is_no_template if {
	step := {"id": "step", "verb": "port.add-security-group", "why": "why", "target": {"id": "port-1"}, "params": {"id": "nodes"}}
	[item] := items(change_group(fixture.healthy, {"name": "${a}%{b}"}), {"steps": [step]})
	contains(item.about[2], `"$${a}%%{b}"`)
}

test_a_rule_that_reaches_a_machines_other_port_has_a_gate if {
	[plain] := items(cluster_api("v1beta1", {}), {"format": "patch"})
	plain.actions[0].needs == []
	[item] := items(fixture.second_port(cluster_api("v1beta1", {}), 2), {"format": "patch"})
	item.patch
	item.actions[0].needs == ["disruptive"]
	contains(item.because, "storage-2")
}

test_terraform_does_not_fight_cluster_api if {
	[item] := items(cluster_api("v1beta1", {}), {})
	not item.resource
}

remote(range) := object.filter(found, {"remoteIPPrefix", "remoteManagedGroups"}) if {
	rule := object.union(kubelet, {"direction": "ingress", "ethertype": "IPv4", "remote_ip_prefix": range})
	snapshot := fixture.change(fixture.healthy, "openstack.ports", "port-1", {"security_groups": ["first"]})
	found := managed_rules.entry(rule, {rule}) with input as snapshot
		with data.lib.machines.managed_groups as {"controlplane": "first", "worker": "nodes"}
}

test_addresses_become_a_group_only_where_that_admits_the_same if {
	remote("10.0.1.11/32") == {"remoteManagedGroups": ["controlplane"]}
	remote("10.0.1.12/31") == {"remoteManagedGroups": ["worker"]}
	remote("10.0.1.12/32") == {"remoteIPPrefix": "10.0.1.12/32"}
	remote("10.0.1.0/24") == {"remoteIPPrefix": "10.0.1.0/24"}
}

test_a_pair_for_machines_goes_in_a_copy_of_their_template if {
	steps := [{"id": id, "verb": "port.add-address-pair", "why": "why", "target": {"id": id}, "params": {"ip_address": "10.0.1.200"}} |
		some id in ["port-2", "port-3"]
	]
	[item] := items(fixture.cluster_api("v1beta1"), {"format": "patch", "steps": steps})
	item.covers == ["port-2", "port-3"]
	contains(item.about[1], "in a copy of OpenStackMachineTemplate prod-workers")
}

test_a_dead_id_is_removed_only_while_it_is_the_same if {
	step := {
		"id": "step", "verb": "service.remove-annotation", "why": "why", "target": {"kind": "Service", "namespace": "shop", "name": "web"},
		"params": {"key": "loadbalancer.openstack.org/load-balancer-id", "value": "dead"},
	}
	[item] := items(fixture.healthy, {"format": "patch", "steps": [step]})
	path := "/metadata/annotations/loadbalancer.openstack.org~1load-balancer-id"
	array.slice(item.patch.operations, 3, 9) == [{"op": "test", "path": path, "value": "dead"}, {"op": "remove", "path": path}]
}

test_a_node_gets_its_provider_id if {
	step := {
		"id": "step", "verb": "node.set-provider-id", "why": "why", "target": {"kind": "Node", "name": "node-1"},
		"params": {"provider_id": "openstack:///server-1"},
	}
	[item] := items(fixture.healthy, {"format": "patch", "steps": [step]})
	item.patch.target == step.target
	item.patch.operations[3] == {"op": "add", "path": "/spec/providerID", "value": "openstack:///server-1"}
}
