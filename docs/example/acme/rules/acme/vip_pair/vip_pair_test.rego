package rules.acme.vip_pair_test

import data.lib.fixture
import data.rules.acme.vip_pair as rule

test_repairs_with_the_configured_address if {
	found := rule.findings with input as fixture.healthy
		with data.user.params.acme.vip_pair.address as "10.0.1.200"

	[finding.actions[0].params.ip_address | some finding in found] == ["10.0.1.200", "10.0.1.200", "10.0.1.200"]
}
