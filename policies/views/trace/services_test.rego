package views.trace_test

import data.lib.fixture

on_ovn := fixture.set_ingress(fixture.change(fixture.published, "openstack.loadbalancers", "web", {"provider": "ovn"}), [{}])

test_a_service_goes_on_to_its_pods if {
	outcome(fixture.remove_routes(on_ovn, "10.244.2."), "internet", web, 0) == ["unknown", "pods"]
	outcome(fixture.remove_routes(on_ovn, "10.244.2."), "node/node-1", "node/node-3", 30080) == ["unknown", "pods"]
}

test_no_way_to_any_pod_blocks_a_service if {
	outcome(fixture.set_pairs(fixture.set_pairs(fixture.set_pairs(on_ovn, 1, []), 2, []), 3, []), "internet", web, 0) == ["blocked", "pods"]
}

test_the_policy_local_stays_on_the_node if {
	local := fixture.change(on_ovn, "kubernetes.services", "web", {"spec": {"externalTrafficPolicy": "Local"}})
	outcome(fixture.remove_routes(local, "10.244.2."), "internet", web, 0) == ["delivered"]
}

test_kube_proxy_skips_the_load_balancer_unless_told_not_to if {
	disabled := fixture.change(on_ovn, "openstack.listeners", "web-listener", {"admin_state_up": false})
	outcome(disabled, "10.244.2.7", "203.0.113.7", 80) == ["delivered"]
	status := {"status": {"loadBalancer": {"ingress": [{"ip": "203.0.113.7", "ipMode": "Proxy"}]}}}
	outcome(fixture.change(disabled, "kubernetes.services", "web", status), "10.244.2.7", "203.0.113.7", 80) == ["blocked", "listener"]
}

test_ovn_loses_what_a_pod_sends_to_its_own_node if {
	outcome(on_ovn, "10.244.2.7", "10.0.1.200", 80) == ["blocked", "member"]
	outcome(on_ovn, "node/node-2", "10.0.1.200", 80) == ["delivered"]
}

test_ovn_does_not_balance_for_a_stateless_port if {
	stateless := fixture.change(on_ovn, "openstack.security_groups", "nodes", {"stateful": false})
	outcome(stateless, "node/node-2", "10.0.1.200", 80) == ["blocked", "load balancer"]
	outcome(stateless, "internet", web, 0) == ["delivered"]
}

test_packets_that_do_not_fit_block_pods_and_not_nodes if {
	settings := {"net-conf.json": `{"Network": "10.244.0.0/16", "Backend": {"Type": "vxlan", "MTU": 1500}}`}
	too_large := fixture.add_daemonset(fixture.add_configmap(healthy, "kube-flannel-cfg", settings), "kube-flannel-ds", {})
	outcome(too_large, "10.244.1.5", "10.244.2.7", 80) == ["blocked", "MTU"]
	outcome(too_large, "node/node-1", "node/node-2", 80) == ["delivered"]
}
