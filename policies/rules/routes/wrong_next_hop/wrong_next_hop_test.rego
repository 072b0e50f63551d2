package rules.routes.wrong_next_hop_test

import data.lib.fixture
import data.rules.routes.wrong_next_hop as rule

moved(nexthop) := fixture.add_route(fixture.remove_routes(fixture.healthy, "10.244.2."), "10.244.2.0/24", nexthop)

with_stranger(snapshot) := fixture.add(
	fixture.add(snapshot, "openstack.ports", [fixture.port(9)]),
	"openstack.servers", [fixture.server(9)],
)

vip := fixture.set_pairs(with_stranger(moved("10.0.1.200")), 9, ["10.0.1.200"])

hidden_cni(snapshot) := fixture.missing(snapshot, "kubernetes.daemonsets", "forbidden")

cases := {
	"dead": [moved("10.0.1.99"), ["router.remove-route", "router.add-route"]],
	"another node": [moved("10.0.1.13"), ["router.remove-route", "router.add-route"]],
	"a second next hop": [fixture.add_route(fixture.healthy, "10.244.2.0/24", "10.0.1.99"), ["router.remove-route"]],
	"inside": [fixture.add_route(fixture.healthy, "10.244.2.64/26", "10.0.1.11"), ["router.remove-route"]],
	"a live server": [with_stranger(moved("10.0.1.19")), []],
	"a live server's pair": [vip, []],
	"dead, with a hidden CNI": [hidden_cni(moved("10.0.1.99")), ["router.remove-route", "router.add-route"]],
	"another node, with a hidden CNI": [hidden_cni(moved("10.0.1.13")), ["router.remove-route disruptive", "router.add-route"]],
	"a shared network": [
		fixture.change(moved("10.0.1.99"), "openstack.networks", "net", {"shared": true}),
		["router.remove-route disruptive", "router.add-route"],
	],
}

test_fires[name] if {
	some name, [snapshot, verbs] in cases
	fixture.outline(rule.findings) == [["node-2", "", verbs]] with input as snapshot
}

test_fires_and_removes_the_text_that_was_read if {
	some finding in rule.findings with input as fixture.add_route(fixture.healthy, "10.244.2.7/24", "10.0.1.99")
	finding.actions[0].params.destination == "10.244.2.7/24"
}

test_quiet_for_wider_and_unrelated_routes if {
	wider := fixture.add_route(fixture.healthy, "10.244.0.0/16", "10.0.1.99")
	rule.findings == set() with input as fixture.add_route(wider, "192.168.0.0/24", "10.0.1.11")
}

test_info_while_the_next_hop_leaves if {
	leaving := {"metadata": {"deletionTimestamp": fixture.just_now}}
	snapshot := fixture.change(moved("10.0.1.13"), "kubernetes.nodes", "node-3", leaving)
	fixture.outline(rule.findings) == [["node-2", "info", []]] with input as snapshot
}
