package rules.routes.stale_route_test

import data.lib.fixture
import data.rules.routes.stale_route as rule

stale := fixture.add_route(fixture.healthy, "10.244.9.0/24", "10.0.1.19")

known := fixture.flags({"cidrs": ["10.244.0.0/16"]})

test_fires_and_removes if {
	fixture.outline(rule.findings) == [["cluster", "", ["router.remove-route"]]] with input as stale with data.user as known
}

test_fires_without_an_action_on_a_guess if {
	fixture.outline(rule.findings) == [["cluster", "", []]] with input as stale
}

test_takes_the_range_from_the_controller_only_if_it_holds_the_nodes[cidr] if {
	some cidr, verbs in {"10.244.0.0/16": ["router.remove-route"], "10.244.8.0/21": []}
	snapshot := fixture.add(stale, "kubernetes.cloud_controllers", [{"flags": {"cluster-cidr": cidr}}])
	fixture.outline(rule.findings) == [["cluster", "", verbs]] with input as snapshot
}

test_quiet[destination] if {
	some destination in ["192.168.0.0/24", "10.0.0.0/8", "10.244.0.0/16", "10.244.2.0/23", "10.244.2.0/25"]
	snapshot := fixture.add_route(fixture.healthy, destination, "10.0.1.99")
	rule.findings == set() with input as snapshot with data.user as known
}

test_info_while_the_server_is_built if {
	server := object.union(fixture.server(9), {"status": "BUILD", "updated": fixture.just_now})
	snapshot := fixture.add(fixture.add(stale, "openstack.ports", [fixture.port(9)]), "openstack.servers", [server])
	fixture.outline(rule.findings) == [["cluster", "info", []]] with input as snapshot with data.user as known
}

without_ranges(indexes) := json.remove(fixture.healthy, [$"kubernetes/nodes/{i}/spec/{field}" |
	some i in indexes
	some field in ["podCIDR", "podCIDRs"]
])

pool := {"spec": {"cidr": "10.244.0.0/16"}}

test_skipped_and_keeps_the_routes_of_nodes_whose_ranges_are_unknown[name] if {
	some name, snapshot in {
		"one node": without_ranges([1]),
		"every node": without_ranges([0, 1, 2]),
		"no blocks": fixture.add(fixture.add_daemonset(fixture.healthy, "calico-node", {}), "kubernetes.calico_ippools", [pool]),
	}
	user := fixture.flags({"cidrs": ["10.244.0.0/16"], "pod_network": "routed"})
	[found, reasons] := [rule.findings, rule.skipped] with input as snapshot with data.user as user
	found == set()
	count(reasons) == 1
}

test_disruptive_where_the_range_holds_more_than_pods[cidr] if {
	some cidr in ["10.0.0.0/8", "10.0.0.0/16"]
	inside := fixture.change(fixture.healthy, "kubernetes.nodes", "node-3", {"spec": {"podCIDRs": ["10.0.3.0/24"]}})
	snapshot := fixture.add_route(fixture.remove_routes(inside, "10.244.3."), "10.0.50.0/24", "10.0.1.11")
	found := rule.findings with input as fixture.remove_routes(snapshot, "fd00") with data.user as fixture.flags({"cidrs": [cidr]})
	fixture.outline(found) == [["cluster", "", ["router.remove-route disruptive"]]]
}

test_keeps_a_route_in_a_range_that_holds_no_node[name] if {
	vpn := fixture.add_route(fixture.healthy, "192.168.50.0/24", "10.0.1.11")
	some name, [snapshot, cidrs] in {
		"beside the right range": [vpn, ["10.244.0.0/16", "192.168.0.0/16"]],
		"while the CNI cannot be read": [fixture.missing(vpn, "kubernetes.daemonsets", "forbidden"), ["192.168.0.0/16"]],
	}
	[found, notices] := [rule.findings, rule.notices] with input as snapshot with data.user as fixture.flags({"cidrs": cidrs})
	found == set()
	count(notices) == 1
}

test_disruptive_where_a_pair_covers_the_next_hop if {
	snapshot := fixture.set_pairs(stale, 1, ["10.244.1.0/24", "10.0.1.16/29"])
	fixture.outline(rule.findings) == [["cluster", "", ["router.remove-route disruptive"]]] with input as snapshot with data.user as known
}
