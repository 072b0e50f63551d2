package rules.quota.subnet_addresses_test

import data.lib.fixture
import data.rules.quota.subnet_addresses as rule

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

ending(last) := fixture.change(
	fixture.healthy,
	"openstack.subnets",
	"subnet-4",
	{"allocation_pools": [{"start": "10.0.1.11", "end": last}]},
)

test_fires_when_the_pool_is_used_up if startswith(min(said(ending("10.0.1.13"))), "3 of its 3 addresses are in use")

test_quiet_with_room_whatever_lies_outside_the_pool if said(ending("10.0.1.14")) == set()
