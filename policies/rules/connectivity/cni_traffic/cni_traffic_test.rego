package rules.connectivity.cni_traffic_test

import data.lib.facts
import data.lib.fixture
import data.rules.connectivity.cni_traffic as rule
import data.rules.connectivity.pod_traffic
import data.rules.routes.missing_address_pair
import data.rules.routes.missing_route

# No routes and no pairs: what a cluster with an overlay has.
bare := with_pairs(fixture.replace_all(fixture.remove_routes(fixture.healthy, ""), "kubernetes.nodes", ipv4_nodes), [])

ipv4_nodes := [json.remove(node, ["spec/podCIDRs"]) | some node in fixture.healthy.kubernetes.nodes]

with_pairs(snapshot, pairs) := fixture.set_pairs(fixture.set_pairs(fixture.set_pairs(snapshot, 1, pairs), 2, pairs), 3, pairs)

installed(daemonset, configmap, values) := fixture.add_configmap(
	fixture.add_daemonset(bare, daemonset, {}),
	configmap, values,
)

calico(pool) := fixture.add(fixture.add_daemonset(bare, "calico-node", {}), "kubernetes.calico_ippools", [{
	"spec": object.union({"cidr": "192.168.0.0/16"}, pool),
}])

cilium(values) := fixture.add(installed("cilium", "cilium-config", values), "kubernetes.ciliumnodes", [
{"metadata": {"name": $"node-{n}"}, "spec": {"ipam": {"podCIDRs": [$"192.168.{n}.0/24"]}}} |
	some n in [1, 2, 3]
])

flannel(backend) := installed("kube-flannel-ds", "kube-flannel-cfg", {"net-conf.json": json.marshal({"Backend": backend})})

kube_router(flags) := fixture.add_daemonset(bare, "kube-router", {"flags": flags})

antrea(text) := installed("antrea-agent", "antrea-config", {"antrea-agent.conf": text})

ipip := ["4", null, null]

udp(port) := ["udp", port, port]

tcp(port) := ["tcp", port, port]

antrea_control := [["tcp", 10349, 10351], udp(10351)]

canal := fixture.add(
	installed("canal", "canal-config", {"net-conf.json": `{"Backend": {"Type": "vxlan"}}`}),
	"kubernetes.calico_ippools", [{"spec": {"cidr": "10.244.0.0/16"}}],
)

wireguard := fixture.add(calico({"vxlanMode": "CrossSubnet"}), "kubernetes.calico_felixconfigurations", [{
	"metadata": {"name": "default"},
	"spec": {"wireguardEnabled": true},
}])

wireguard_port := fixture.add_daemonset(wireguard, "calico-node", {"settings": {"FELIX_WIREGUARDLISTENINGPORT": "5000"}})

bgp_port := fixture.add(calico({}), "kubernetes.calico_bgpconfigurations", [{"metadata": {"name": "default"}, "spec": {"listenPort": 178}}])

with_typha(snapshot) := fixture.add(snapshot, "kubernetes.deployments", [{"metadata": {"name": "calico-typha"}}])

typha := with_typha(calico({"vxlanMode": "Always"}))

calico_for_policy := fixture.add_daemonset(
	flannel({"Type": "vxlan"}),
	"calico-node", {"settings": {"CALICO_NETWORKING_BACKEND": "none"}},
)

ovn := fixture.add_daemonset(bare, "ovnkube-node", {})

ipsec := [["50", null, null], udp(500), udp(4500)]

# Each is [snapshot, pod network, the CNI's own traffic on one subnet].
modes := {
	"calico ipip": [calico({"ipipMode": "Always"}), "overlay", [ipip, tcp(179)]],
	"calico vxlan": [calico({"ipipMode": "Never", "vxlanMode": "Always"}), "overlay", [udp(4789)]],
	"calico cross-subnet": [calico({"vxlanMode": "CrossSubnet"}), "hybrid", []],
	"calico unencapsulated": [calico({}), "direct", [tcp(179)]],
	"calico bgp port": [bgp_port, "direct", [tcp(178)]],
	"calico wireguard": [wireguard, "overlay", [udp(51820)]],
	"calico wireguard port": [wireguard_port, "overlay", [udp(5000)]],
	"calico typha": [typha, "overlay", [udp(4789), tcp(5473)]],
	"canal": [canal, "overlay", [udp(8472)]],
	"canal typha": [with_typha(canal), "overlay", [udp(8472), tcp(5473)]],
	"calico for policy, with typha": [with_typha(calico_for_policy), "overlay", [udp(8472), tcp(5473)]],
	"flannel beside a former typha": [with_typha(flannel({"Type": "vxlan"})), "overlay", [udp(8472)]],
	"cilium vxlan": [cilium({"routing-mode": "tunnel"}), "overlay", [udp(8472)]],
	"cilium geneve": [cilium({"tunnel": "geneve"}), "overlay", [udp(6081)]],
	"cilium wireguard": [cilium({"tunnel-port": "8473", "enable-wireguard": "true"}), "overlay", [udp(8473), udp(51871)]],
	"cilium direct": [cilium({"routing-mode": "native", "auto-direct-node-routes": "true"}), "direct", []],
	"cilium routed": [cilium({"routing-mode": "native", "enable-ipsec": "true"}), "routed", [["50", null, null]]],
	"flannel vxlan": [flannel({"Type": "vxlan", "Port": 4789}), "overlay", [udp(4789)]],
	"flannel direct routing": [flannel({"Type": "vxlan", "DirectRouting": true}), "hybrid", []],
	"flannel host-gw": [flannel({"type": "host-gw"}), "direct", []],
	"flannel wireguard": [flannel({"Type": "wireguard"}), "overlay", [udp(51820)]],
	"flannel ipip": [flannel({"Type": "ipip"}), "overlay", [ipip]],
	"flannel udp": [flannel({"Type": "udp"}), "overlay", [udp(8285)]],
	"kube-router subnet": [kube_router({}), "hybrid", [tcp(179)]],
	"kube-router full": [kube_router({"overlay-type": "full"}), "overlay", [ipip, tcp(179)]],
	"kube-router fou": [kube_router({"overlay-type": "full", "overlay-encap": "fou"}), "overlay", [udp(5555), tcp(179)]],
	"kube-router bgp port": [kube_router({"bgp-port": "1790"}), "hybrid", [tcp(1790)]],
	"kube-router no overlay": [kube_router({"enable-overlay": "false"}), "direct", [tcp(179)]],
	"ovn-kubernetes": [ovn, "overlay", [udp(6081)]],
	"ovn ipsec": [fixture.add_daemonset(ovn, "ovn-ipsec-host", {}), "overlay", array.concat(ipsec, [udp(6081)])],
	"antrea ipsec": [antrea("enableIPSecTunnel: true"), "overlay", array.concat(antrea_control, ipsec)],
	"antrea ports": [antrea("apiPort: 80\nclusterPort: 90"), "overlay", [tcp(10349), tcp(80), tcp(90), udp(90), udp(6081)]],
	"antrea geneve": [antrea("trafficEncapMode: \"\""), "overlay", array.concat(antrea_control, [udp(6081)])],
	"antrea gre": [antrea("tunnelType: gre"), "overlay", array.concat(antrea_control, [["47", null, null]])],
	"antrea hybrid": [antrea("trafficEncapMode: hybrid"), "hybrid", antrea_control],
	"antrea noEncap": [antrea("trafficEncapMode: noEncap"), "direct", antrea_control],
}

open(snapshot, flows) := fixture.set_ingress(snapshot, [
{"protocol": flow[0], "port_range_min": flow[1], "port_range_max": flow[2], "remote_group_id": "nodes"} |
	some flow in flows
])

wanted(findings) := {[params.protocol, object.get(params, "port_range_min", null), object.get(params, "port_range_max", null)] |
	some finding in findings
	params := finding.actions[_].params
}

asks := {name |
	some name, findings in {
		"routes": missing_route.findings,
		"pairs": missing_address_pair.findings,
		"rules": pod_traffic.findings,
	}
	count(findings) > 0
}

modes_of(prefixes) := {name: mode | some name, mode in modes; strings.any_prefix_match(name, prefixes)}

test_fires_for_calico[name] if {
	some name, mode in modes_of(["calico", "canal"])
	asks_for_just_what_it_needs(mode)
}

test_fires_for_cilium[name] if {
	some name, mode in modes_of(["cilium"])
	asks_for_just_what_it_needs(mode)
}

test_fires_for_flannel[name] if {
	some name, mode in modes_of(["flannel"])
	asks_for_just_what_it_needs(mode)
}

test_fires_for_the_others[name] if {
	some name, mode in modes_of(["kube-router", "ovn", "antrea"])
	asks_for_just_what_it_needs(mode)
}

asks_for_just_what_it_needs([snapshot, path, flows]) if {
	[mode, own, others] := [facts.pod_network.value, wanted(rule.findings), asks] with input as open(snapshot, [])
	mode == path
	own == {flow | some flow in flows}
	others == object.get({"overlay": set(), "routed": {"routes", "pairs", "rules"}}, path, {"pairs", "rules"})
}

problems := union({
	rule.findings, rule.skipped, pod_traffic.findings, pod_traffic.skipped,
	missing_route.findings, missing_route.skipped, missing_address_pair.findings,
})

test_quiet_in_an_overlay_with_just_that_traffic[name] if {
	some name, [snapshot, "overlay", flows] in modes
	problems == set() with input as open(snapshot, flows)
}

native := {name: mode | some name, mode in modes; mode[1] != "overlay"}

test_quiet_with_pairs_and_rules_for_the_real_ranges[name] if {
	some name, [snapshot, path, _] in native
	paired := with_pairs(snapshot, ["192.168.0.0/16", "10.244.0.0/16"])
	routes := [{"destination": $"192.168.{n}.0/24", "nexthop": $"10.0.1.1{n}"} | path == "routed"; some n in [1, 2, 3]]
	routed := fixture.change(paired, "openstack.routers", "router", {"routes": routes})
	problems == set() with input as fixture.set_ingress(routed, [{}])
}

test_the_pair_is_the_pool_and_not_the_unused_pod_cidr if {
	block := {"spec": {"node": "node-1", "cidr": "192.168.7.0/26", "state": "confirmed", "deleted": "false"}}
	snapshot := fixture.add(calico({}), "kubernetes.calico_blockaffinities", [block])
	found := missing_address_pair.findings with input as snapshot
	[finding.actions[0].params.ip_address | some finding in found] == ["192.168.0.0/16", "192.168.0.0/16", "192.168.0.0/16"]
}

apart(snapshot) := fixture.change(
	fixture.add(snapshot, "openstack.subnets", [object.union(
		snapshot.openstack.subnets[0],
		{"id": "far", "cidr": "10.0.3.0/24"},
	)]),
	"openstack.ports", "port-3", {"fixed_ips": [{"subnet_id": "far", "ip_address": "10.0.3.13"}]},
)

test_across_subnets_a_hybrid_needs_its_tunnel_and_a_lone_node_no_pair if {
	snapshot := open(apart(calico({"vxlanMode": "CrossSubnet"})), [])
	wanted(rule.findings) == {udp(4789)} with input as snapshot
	found := missing_address_pair.findings with input as snapshot
	{finding.subject.name | some finding in found} == {"node-1", "node-2"}
}

test_across_subnets_direct_needs_routes if {
	facts.pod_network.value == "routed" with input as apart(flannel({"Type": "host-gw"}))
}

test_cilium_with_bgp_needs_the_routes_that_it_has if {
	bgp := cilium({"routing-mode": "native", "enable-bgp-control-plane": "true"})
	facts.pod_network.value == "direct" with input as bgp
	found := missing_route.findings with input as fixture.add_route(bgp, "192.168.1.0/24", "10.0.1.11")
	{finding.subject.name | some finding in found} == {"node-2", "node-3"}
}

# Each node has a second port, with no groups, whose address the annotation names.
second_ports(snapshot, key, suffix) := fixture.add(changed, "openstack.ports", ports) if {
	ports := [object.union(fixture.port(n), {
		"id": $"second-{n}", "security_groups": [], "allowed_address_pairs": [],
		"fixed_ips": [{"subnet_id": "second", "ip_address": $"10.9.0.{n}"}],
	}) |
		some n in [1, 2, 3]
	]
	annotated := [object.union(node, {"metadata": {"annotations": {key: address}}}) |
		some i, node in ipv4_nodes
		address := concat("", [ports[i].fixed_ips[0].ip_address, suffix])
	]
	changed := fixture.replace_all(snapshot, "kubernetes.nodes", annotated)
}

test_judges_the_port_that_the_cni_chose[name] if {
	some name, snapshot in {
		"flannel": second_ports(flannel({"Type": "vxlan"}), "flannel.alpha.coreos.com/public-ip", ""),
		"calico": second_ports(typha, "projectcalico.org/IPv4Address", "/24"),
	}
	found := rule.findings with input as snapshot
	{finding.evidence.port | some finding in found} == {"second-1", "second-2", "second-3"}
	not tcp(5473) in wanted(found)
}

test_pairs_go_on_the_port_that_the_cni_chose if {
	found := missing_address_pair.findings with input as second_ports(calico({}), "projectcalico.org/IPv4Address", "/24")
	{finding.evidence.port | some finding in found} == {"second-1", "second-2", "second-3"}
}

test_quiet_for_kubenet if {
	condition := {"type": "NetworkUnavailable", "status": "False", "reason": "RouteCreated"}
	snapshot := fixture.change(fixture.healthy, "kubernetes.nodes", "node-1", {"status": {"conditions": [condition]}})
	facts.cni.value == "kubenet" with input as snapshot
	problems == set() with input as snapshot
}

test_a_daemonset_outweighs_what_a_former_cni_left if {
	snapshot := fixture.add_configmap(cilium({"routing-mode": "tunnel"}), "kube-flannel-cfg", {})
	facts.cni.value == "cilium, vxlan" with input as snapshot
}

test_a_calico_that_is_switched_off_needs_no_typha if {
	snapshot := open(with_typha(calico_for_policy), [])
	wanted(rule.findings) == {udp(8472)} with input as snapshot with data.cni as {"calico": {"enabled": false}}
}

test_skipped[name] if {
	some name, snapshot in {
		"no CNI and no routes": bare,
		"two CNIs": fixture.add_daemonset(cilium({}), "calico-node", {}),
		"unreadable pools": fixture.missing(calico({}), "kubernetes.calico_ippools", "forbidden"),
		"unreadable typha": fixture.missing(canal, "kubernetes.deployments", "forbidden"),
		"external BGP alone": kube_router({"enable-ibgp": "false"}),
		"unknown back end": flannel({"Type": "alloc"}),
		"unreadable workloads": fixture.missing(bare, "kubernetes.daemonsets", "forbidden"),
	}
	[found, own, pods] := [asks, rule.skipped, pod_traffic.skipped] with input as snapshot
	found == set()
	count(own) > 0
	count(pods) > 0
}

test_skipped_when_no_node_is_matched[provider_id] if {
	some provider_id in ["k3s://node", ""]
	unnamed := [object.union(node, {"spec": {"providerID": provider_id}}) | some node in ipv4_nodes]
	cluster := fixture.replace_all(flannel({"Type": "vxlan"}), "kubernetes.nodes", unnamed)
	rule.skipped == set() with input as cluster
	count(rule.skipped) == 1 with input as fixture.replace_all(cluster, "openstack.servers", [])
}

test_quiet_beside_one_node_of_another_provider if {
	snapshot := fixture.change(flannel({"Type": "vxlan"}), "kubernetes.nodes", "node-3", {"spec": {"providerID": "aws:///a/i"}})
	problems == set() with input as snapshot
}

test_an_organisation_adds_a_cni if {
	weave := {"weave": {
		"daemonsets": ["weave-net"], "path": "overlay",
		"tunnels": [{"name": "data", "protocol": "udp", "port": 6783, "last_port": 6784}],
		"traffic": [{"name": "control", "protocol": "tcp", "port": 6783}],
	}}
	snapshot := open(fixture.add_daemonset(bare, "weave-net", {}), [])
	wanted(rule.findings) == {["udp", 6783, 6784], tcp(6783)} with input as snapshot with data.cni as weave
}

ipv6_first(snapshot) := fixture.replace_all(snapshot, "kubernetes.nodes", [
object.union(node, {"status": {"addresses": array.reverse(node.status.addresses)}}) |
	some node in snapshot.kubernetes.nodes
])

test_cilium_is_judged_in_its_underlay_family[name] if {
	some name, [snapshot, ethertype] in {
		"by default": [ipv6_first(cilium({"enable-wireguard": "true"})), "IPv4"],
		"auto": [ipv6_first(cilium({"underlay-protocol": "auto"})), "IPv4"],
		"ipv6": [cilium({"underlay-protocol": "ipv6", "enable-wireguard": "true"}), "IPv6"],
		"without IPv4": [cilium({"enable-ipv4": "false"}), "IPv6"],
	}
	[found, tunnels] := [rule.findings, data.lib.pods.tunnel] with input as open(snapshot, [])
	{action.params.ethertype | some finding in found; some action in finding.actions} == {ethertype}
	{$"IPv{tunnel.family}" | some tunnel in tunnels} == {ethertype}
}

two_pools(first, second) := fixture.add(calico(first), "kubernetes.calico_ippools", [{
	"spec": object.union({"cidr": "172.16.0.0/16"}, second),
}])

test_each_calico_pool_needs_its_own_tunnel[name] if {
	some name, [snapshot, flows] in {
		"beside a plain pool": [two_pools({}, {"vxlanMode": "Always"}), {udp(4789), tcp(179)}],
		"beside a cross-subnet pool": [two_pools({"ipipMode": "CrossSubnet"}, {"vxlanMode": "Always"}), {udp(4789), tcp(179)}],
		"across subnets": [apart(two_pools({}, {"vxlanMode": "CrossSubnet"})), {udp(4789), tcp(179)}],
		"not within a subnet": [two_pools({}, {"vxlanMode": "CrossSubnet"}), {tcp(179)}],
	}
	wanted(rule.findings) == flows with input as open(snapshot, [])
}
