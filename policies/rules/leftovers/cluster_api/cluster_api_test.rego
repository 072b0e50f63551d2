package rules.leftovers.cluster_api_test

import data.lib.fixture
import data.rules.leftovers.cluster_api as rule

mark := "Created by cluster-api-provider-openstack cluster ci-prod"

group(role, other) := object.union(
	fixture.group(role, [fixture.rule({"remote_group_id": other})]),
	{"name": $"k8s-cluster-ci-prod-secgroup-{role}"},
)

groups := [group("controlplane", "worker"), group("worker", "controlplane")]

left := fixture.add(
	fixture.add(fixture.deleted(fixture.healthy), "openstack.security_groups", groups),
	"openstack.floatingips", [object.union(fixture.floating_ip("api", null), {"description": mark})],
)

with_its_network := fixture.change(left, "openstack.networks", "net", {"description": mark})

planned(snapshot, user) := fixture.planned(found) if found := rule.findings with input as snapshot with data.user as user

test_fires_for_the_groups_of_the_networks_cluster if {
	planned(with_its_network, fixture.cleaning) == {
		"security-group.remove-rule controlplane", "security-group.remove-rule worker",
		"security-group.delete controlplane", "security-group.delete worker",
	}
}

test_a_name_alone_needs_a_claim if {
	no_network := object.union(fixture.named_prod, {"cleanup": {"network_id": ""}})
	count(rule.findings) == 3 with input as left with data.user as no_network
	planned(left, no_network) == set()
	planned(left, object.union(no_network, {"claims": ["ip-api"]})) == {"floating-ip.delete ip-api"}
}

test_quiet_while_a_server_has_one_of_the_groups if {
	port := object.union(fixture.port(8), {"network_id": "elsewhere", "security_groups": ["worker"]})
	rule.findings == set() with input as fixture.add(with_its_network, "openstack.ports", [port]) with data.user as fixture.cleaning
}

test_quiet_for_a_cluster_of_that_name_in_another_namespace if {
	snapshot := fixture.change(left, "openstack.networks", "net", {"description": replace(mark, "ci-", "test-")})
	rule.findings == set() with input as snapshot with data.user as fixture.cleaning
}
