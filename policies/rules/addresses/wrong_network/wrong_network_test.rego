package rules.addresses.wrong_network_test

import data.lib.fixture
import data.rules.addresses.wrong_network as rule
import data.rules.connectivity.network_path

said(snapshot) := fixture.messages(found) if found := rule.findings with input as snapshot

storage := object.union(fixture.healthy.openstack.subnets[0], {
	"id": "subnet-9", "name": "storage", "network_id": "storage",
	"cidr": "10.0.9.0/24", "gateway_ip": "10.0.9.1", "host_routes": [],
})

two_ports := fixture.add(fixture.second_port(fixture.healthy, 2), "openstack.subnets", [storage])

listed_first := fixture.reporting(two_ports, 2, ["10.0.9.12", "10.0.1.12"])

test_fires_for_the_first_address_in_place_of_the_path if {
	said(listed_first) == {"its first InternalIP is 10.0.9.12, on subnet storage, but other Nodes reach only 10.0.1.12"}
	network_path.findings == set() with input as listed_first
}

test_fires_for_the_address_of_the_cni if {
	annotation := {"metadata": {"annotations": {"projectcalico.org/IPv4Address": "10.0.9.12/24"}}}
	calico := fixture.add(fixture.add_daemonset(two_ports, "calico-node", {}), "kubernetes.calico_ippools", [{"spec": {
		"cidr": "10.244.0.0/16",
		"vxlanMode": "Always",
	}}])
	startswith(min(said(fixture.change(calico, "kubernetes.nodes", "node-2", annotation))), "its address in calico is 10.0.9.12")
}

test_quiet[name] if {
	some name, snapshot in {
		"listed second": fixture.reporting(two_ports, 2, ["10.0.1.12", "10.0.9.12"]),
		"every Node has that network": fixture.second_port(fixture.second_port(listed_first, 1), 3),
		"a physical gateway": fixture.change(listed_first, "openstack.networks", "storage", {"provider:network_type": "vlan"}),
	}
	said(snapshot) == set()
}

explained(snapshot) := {effect.rule | some finding in found; some effect in finding.explains} if {
	found := rule.findings with input as snapshot
}

test_fires_and_explains_a_route_only_if_neutron_refused_that_address if {
	not "routes/missing-route" in explained(listed_first)
	refusal := "Invalid format for routes: [{'nexthop': '10.0.9.12'}], the nexthop is not connected with router"
	refused := fixture.with_event(listed_first, {"kind": "Node", "name": "node-2"}, "FailedToCreateRoute", refusal)
	"routes/missing-route" in explained(refused)
}
