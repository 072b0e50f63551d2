package rules.leftovers.abandoned_cluster_test

import data.lib.fixture
import data.rules.leftovers.abandoned_cluster as rule

theirs := fixture.with_load_balancer(
	fixture.with_neighbour(fixture.balanced),
	"old",
	{"vip_network_id": "other", "members": [["other-4", "10.0.2.19"]]},
)

dead := fixture.remove(theirs, "openstack.ports", "port-9")

test_fires_with_the_command if {
	found := rule.findings with input as dead
	count(found) == 1
	fixture.planned(found) == set()
	min(found).advice.commands == [["kubectl", "openstack", "cleanup", ["--cluster-name", "prod"], ["--network", "other"]]]
}

test_gives_an_odd_name_as_one_argument if {
	snapshot := fixture.change(dead, "openstack.loadbalancers", "old", {"name": "kube_service_a; b_default_old", "tags": []})
	found := rule.findings with input as snapshot
	count(found) == 1
	fixture.planned(found) == set()
	["--cluster-name", "a; b"] in min(found).advice.commands[0]
}

test_quiet_while_a_server_with_its_name_is_on_the_network if {
	gone := fixture.with_load_balancer(fixture.with_neighbour(fixture.balanced), "old", {
		"name": "kube_service_beta_default_old", "tags": [],
		"vip_network_id": "other", "members": [["other-4", "10.0.2.99"]],
	})
	rule.findings == set() with input as fixture.change(gone, "openstack.servers", "server-9", {"name": "beta-1"})
}

test_quiet_while_its_servers_are_only_shelved if {
	snapshot := fixture.change(theirs, "openstack.servers", "server-9", {"status": "SHELVED_OFFLOADED"})
	rule.findings == set() with input as snapshot
}
