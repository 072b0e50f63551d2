package rules.routes.shared_router_test

import data.lib.fixture
import data.rules.routes.shared_router as rule

stranger := fixture.add(
	fixture.add(fixture.healthy, "openstack.ports", [fixture.port(9)]),
	"openstack.servers", [fixture.server(9)],
)

test_fires_on_a_nodes_range if {
	snapshot := fixture.add_route(stranger, "10.244.2.0/24", "10.0.1.19")
	fixture.outline(rule.findings) == [["cluster", "error", []]] with input as snapshot
}

test_fires_as_a_warning_inside_a_guess if {
	snapshot := fixture.add_route(stranger, "10.244.9.0/24", "10.0.1.19")
	fixture.outline(rule.findings) == [["cluster", "warning", []]] with input as snapshot
	fixture.outline(rule.findings) == [["cluster", "error", []]] with input as snapshot
		with data.user as fixture.flags({"cidrs": ["10.244.0.0/16"]})
}

test_quiet_for_a_disjoint_range if {
	rule.findings == set() with input as fixture.add_route(stranger, "10.245.1.0/24", "10.0.1.19")
}

test_quiet_for_our_node_without_a_provider_id if {
	snapshot := fixture.change(fixture.healthy, "kubernetes.nodes", "node-2", {"spec": {"providerID": ""}})
	rule.findings == set() with input as snapshot
}
