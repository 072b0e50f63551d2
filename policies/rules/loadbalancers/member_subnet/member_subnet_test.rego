package rules.loadbalancers.member_subnet_test

import data.lib.fixture
import data.lib.ownership
import data.rules.loadbalancers.member_subnet as rule

# The other network has our range, and its server has the address of node-1.
same_range := fixture.change(
	fixture.change(fixture.with_neighbour(fixture.balanced), "openstack.subnets", "other-4", {"cidr": "10.0.1.0/24"}),
	"openstack.ports", "port-9", {"fixed_ips": [{"subnet_id": "other-4", "ip_address": "10.0.1.11"}]},
)

with_member(name) := fixture.replace_all(same_range, "openstack.members", [object.union(
	fixture.member("web", "other-4", "10.0.1.11"),
	{"name": name},
)])

test_fires_and_asserts_no_second_cluster if {
	count(rule.findings) == 1 with input as with_member("node-1")
	ownership.verdict.web == "unknown" with input as with_member("node-1")
}

test_quiet_when_another_clusters_controller_wrote_the_members if {
	rule.findings == set() with input as with_member("node-9")
	ownership.verdict.web == "contested" with input as with_member("node-9")
}

test_quiet_when_healthy if rule.findings == set() with input as same_range

built_there(created_at) := fixture.change(with_member("node-1"), "openstack.loadbalancers", "web", {
	"vip_network_id": "other", "vip_subnet_id": "other-4",
	"created_at": created_at,
})

vip_grounds := ownership.grounds("web", "doubt") | ownership.grounds("web", "against")

test_fires_for_a_vip_that_our_controller_put_on_the_twin_network if {
	found := rule.findings with input as built_there("2026-01-01T12:00:05")
	contains(min(found).advice[0], "] subnet-id")
	ownership.verdict.web == "unknown" with input as built_there("2026-01-01T12:00:05")
	not "vip" in vip_grounds with input as built_there("2026-01-01T12:00:05")
	"vip" in vip_grounds with input as built_there("2026-01-01T11:50:00")
}
