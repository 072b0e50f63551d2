package lib.facts_test

import data.lib.facts
import data.lib.fixture

k3s := fixture.change(fixture.healthy, "kubernetes.nodes", "node-2", {"spec": {"providerID": "k3s://node-2"}})

cluster := fixture.add_daemonset(
	fixture.add(k3s, "kubernetes.cloud_controllers", [{"flags": {"cluster-name": "prod"}}]),
	"kube-router", {"flags": {"enable-overlay": "false"}},
)

documented := {
	"cluster_name": facts.cluster_name, "cni": facts.cni, "firewall": facts.firewall, "installer": facts.installer,
	"node_join": facts.node_join, "pod_network": facts.pod_network, "pod_ranges": facts.pod_ranges, "routers": facts.routers,
}

test_every_fact_has_its_documented_shape if {
	found := documented with input as cluster with data.user as fixture.flags({"pod_network": "routed"})
	{name: fact.value | some name, fact in found} == {
		"cluster_name": "prod",
		"cni": "kube-router, no overlay",
		"firewall": "ovn",
		"installer": "k3s",
		"node_join": "1 by name and address, 2 by providerID",
		"pod_network": "routed",
		"pod_ranges": ["10.244.0.0/16", "fd00:244::/56"],
		"routers": ["cluster"],
	}
	every fact in found {
		object.keys(fact) == {"value", "origin"}
		is_string(fact.origin)
		fact.origin != ""
	}
}

test_the_pod_network_names_families_that_differ if {
	table := {"own": {"daemonsets": ["own"], "path": {"ipv4": "overlay", "ipv6": "direct"}}}
	facts.pod_network.value == "IPv4 overlay, IPv6 direct" with input as fixture.add_daemonset(fixture.healthy, "own", {})
		with data.cni as table
}

test_a_fact_that_is_not_known_is_undefined if {
	not facts.installer with input as fixture.healthy
	not facts.node_join with input as fixture.healthy
	not facts.cluster_name with input as fixture.healthy
}
