package lib.admit_test

import data.lib.admit
import data.lib.fixture
import data.lib.reach

pods := {"direction": "ingress", "traffic": reach.all_ports("any"), "range": "10.244.0.0/16"}

with_rules(rules) := fixture.replace_all(fixture.healthy, "openstack.security_groups", [
	fixture.group("nodes", [fixture.rule(fields) | some fields in rules]),
])

with_own_group(snapshot, rules) := fixture.add(snapshot, "openstack.security_groups", [object.union(
	fixture.group("own", [fixture.rule(fields) | some fields in rules]),
	{"description": $"Made by kubectl-openstack for cluster {snapshot.cluster.uid}"},
)])

steps(snapshot, wanted) := [[action.verb, action.target.id, action.needs] | some action in fix.actions] if {
	fix := admit.fix("port-1", wanted, "pod traffic") with input as snapshot
}

new := "new:kubectl-openstack-11111111"

ssh := {"protocol": "tcp", "port_range_min": 22, "port_range_max": 22}

test_creates_fills_and_attaches_a_group if {
	steps(with_rules([ssh, object.union(ssh, {"remote_ip_prefix": "0.0.0.0/0"})]), [pods]) == [
		["security-group.create", new, []],
		["security-group.add-rule", new, []],
		["port.add-security-group", "port-1", []],
	]
}

choices := {
	"narrowed source": [with_rules([object.union(ssh, {"remote_ip_prefix": "10.244.0.0/16"})]), pods],
	"egress": [with_rules([]), object.union(pods, {"direction": "egress"})],
	"no groups": [fixture.change(fixture.healthy, "openstack.ports", "port-1", {"security_groups": []}), pods],
}

test_undoing_a_choice_is_disruptive[name] if {
	some name, [snapshot, wanted] in choices
	[step[2] | some step in steps(snapshot, [wanted])] == [[], ["disruptive"], ["disruptive"]]
}

test_reuses_our_group_and_its_rule if {
	snapshot := with_own_group(with_rules([]), [{"remote_ip_prefix": "10.244.0.0/16", "description": "pod traffic"}])
	steps(snapshot, [pods]) == [["port.add-security-group", "port-1", []]]
}

test_attaching_earlier_egress_is_disruptive if {
	snapshot := with_own_group(with_rules([]), [
		{"remote_ip_prefix": "10.244.0.0/16", "description": "pod traffic"},
		{"remote_ip_prefix": "10.244.0.0/16", "description": "pod traffic", "direction": "egress"},
	])
	steps(snapshot, [pods]) == [["port.add-security-group", "port-1", ["disruptive"]]]
}

test_strips_the_template_rules_that_an_interrupted_run_left[name] if {
	from_office := object.union(ssh, {"remote_ip_prefix": "198.51.100.0/24"})
	some name, rule in {
		"egress": {"direction": "egress"},
		"with a range": from_office,
		"with a description": object.union(from_office, {"description": "SSH", "created_at": fixture.long_ago}),
	}
	steps(with_own_group(with_rules([]), [rule]), [pods]) == [
		["security-group.remove-rule", "own", []],
		["security-group.add-rule", "own", []],
		["port.add-security-group", "port-1", []],
	]
}

test_leaves_a_group_that_other_servers_use if {
	other := object.union(fixture.port(9), {"security_groups": ["own"]})
	snapshot := fixture.add(with_own_group(with_rules([]), []), "openstack.ports", [other])
	steps(snapshot, [pods])[1][1] == new
}

test_matches_statefulness if {
	snapshot := fixture.change(with_rules([]), "openstack.security_groups", "nodes", {"stateful": false})
	fix := admit.fix("port-1", [pods], "pod traffic") with input as with_own_group(snapshot, [])
	fix.actions[0].params.stateful == false
}

test_no_action_without_the_uid if {
	steps(object.union(with_rules([]), {"cluster": {"uid": ""}}), [pods]) == []
}

test_prints_the_spec_change_under_cluster_api if {
	wanted := object.union(pods, {"traffic": reach.traffic("udp", 8472, 8472)})
	fix := admit.fix("port-1", [wanted], "VXLAN") with input as with_rules([])
		with data.lib.machines.managed_groups as {"worker": "nodes"}
		with data.lib.machines.node_rules_field as "spec.rules"

	spec := yaml.unmarshal(split(fix.advice, "\n")[2])
	spec == [{
		"name": "ingress-udp-8472-10-244-0-0-16", "direction": "ingress", "etherType": "IPv4", "protocol": "udp",
		"portRangeMin": 8472, "portRangeMax": 8472, "remoteIPPrefix": "10.244.0.0/16",
	}]
}

test_a_foreign_rule_in_our_attached_group_does_not_spread_unasked if {
	own := with_own_group(with_rules([]), [object.union(ssh, {"remote_ip_prefix": "198.51.100.0/24"})])
	snapshot := fixture.change(own, "openstack.ports", "port-2", {"security_groups": ["nodes", "own"]})
	steps(snapshot, [pods])[1] == ["port.add-security-group", "port-1", ["disruptive"]]
}

kubelet_only := with_rules([{"protocol": "tcp", "port_range_min": 10250, "port_range_max": 10250, "remote_group_id": "nodes"}])

between_nodes(traffic) := {"direction": "ingress", "traffic": traffic, "range": "10.0.1.0/24", "essential": true}

test_essential_traffic_is_safe_past_a_narrower_rule_only_if_it_is_specific[name] if {
	some name, [traffic, gates] in {
		"one port": [reach.traffic("udp", 8472, 8472), []],
		"one protocol": [reach.all_ports("ipip"), []],
		"all of TCP": [reach.all_ports("tcp"), ["disruptive"]],
		"all protocols": [reach.all_ports("any"), ["disruptive"]],
	}
	[step[2] | some step in steps(kubelet_only, [between_nodes(traffic)])] == [[], gates, gates]
}

test_a_new_node_gets_our_group_with_its_essential_rules_safely if {
	own := with_own_group(kubelet_only, [{"protocol": "4", "remote_ip_prefix": "10.0.1.0/24", "description": "CNI traffic"}])
	steps(own, [between_nodes(reach.all_ports("ipip"))]) == [["port.add-security-group", "port-1", []]]
}

test_a_person_edits_only_a_group_that_is_the_clusters_alone if {
	admit.group_for_rule("port-1") == "nodes" with input as fixture.healthy
	not admit.group_for_rule("port-1") with input as fixture.add(fixture.healthy, "openstack.ports", [fixture.port(9)])
	not admit.group_for_rule("port-1") with input as fixture.cluster_api("v1beta2")
}
