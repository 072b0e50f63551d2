package rules.nodes.dhcp_off_test

import data.lib.fixture
import data.rules.nodes.dhcp_off as rule

with_subnet(dhcp, config_drive) := fixture.replace_all(
	fixture.change(fixture.healthy, "openstack.subnets", "subnet-4", {"enable_dhcp": dhcp}),
	"openstack.servers", [object.union(fixture.server(n), {"config_drive": config_drive}) | some n in [1, 2, 3]],
)

test_fires_once_for_the_subnet if {
	found := rule.findings with input as with_subnet(false, "")
	[finding.evidence.nodes | some finding in found] == [{"node-1", "node-2", "node-3"}]
}

test_quiet_with_dhcp_or_a_config_drive if {
	rule.findings == set() with input as with_subnet(true, "")
	rule.findings == set() with input as with_subnet(false, "True")
}
