package rules.routes.stale_address_pair_test

import data.lib.fixture
import data.rules.routes.stale_address_pair as rule

test_fires_on_another_nodes_range if {
	snapshot := fixture.set_pairs(fixture.healthy, 2, ["10.244.2.0/24", "10.244.3.0/24"])
	fixture.outline(rule.findings) == [["node-2", "", ["port.remove-address-pair"]]] with input as snapshot
}

test_quiet_for_wider_pairs_and_vips if {
	pairs := ["10.244.0.0/16", "10.0.1.200", "10.244.9.0/24", "10.244.3.7/24", "fd00:244:0:2:0::/64"]
	rule.findings == set() with input as fixture.set_pairs(fixture.healthy, 2, pairs)
}
