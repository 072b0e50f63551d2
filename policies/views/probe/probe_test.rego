package views.probe_test

import data.lib.fixture
import data.views.probe

_targets(fields) := found if found := probe.targets with input as fixture.change(fixture.published, "kubernetes.services", "web", fields)

test_a_service_is_tried_at_its_load_balancers_address if {
	_targets({}).services[0].endpoints == [{"address": "203.0.113.7", "port": 80}]
}

test_an_address_that_only_the_status_shows_is_no_target if {
	every entry in [{"ip": "198.51.100.9"}, {"ip": "10.0.1.11"}, {"hostname": "example.com"}] {
		_targets({"status": {"loadBalancer": {"ingress": [entry]}}}).services[0].endpoints == []
	}
}

test_source_ranges_leave_only_the_node_port if {
	[port] := _targets({"spec": {"loadBalancerSourceRanges": ["192.0.2.0/24"]}}).services
	port.endpoints == []
	port.node_port > 0
}

test_udp_is_not_tried if _targets({"spec": {"ports": [{"port": 53, "nodePort": 30053, "protocol": "UDP"}]}}).services == []

test_a_node_is_tried_at_its_ports_addresses_and_only_if_pods_can_run if {
	stray := {"status": {"addresses": [{"type": "InternalIP", "address": "198.51.100.9"}], "conditions": []}}
	windows := {"metadata": {"labels": {"kubernetes.io/os": "windows"}}}
	snapshot := fixture.change(fixture.change(fixture.healthy, "kubernetes.nodes", "node-1", stray), "kubernetes.nodes", "node-2", windows)
	found := probe.targets.nodes with input as snapshot
	not "198.51.100.9" in found[0].addresses
	found[2].addresses == ["10.0.1.13", "fd00:1::13"]
	[node.problem | some node in found] == ["the node is not Ready", "the node does not run Linux", ""]
}
