package rules.connectivity.node_traffic_test

import data.lib.fixture
import data.rules.connectivity.node_traffic as rule

role := {"metadata": {"labels": {"node-role.kubernetes.io/control-plane": ""}}}

cluster := fixture.change(
	fixture.change(fixture.healthy, "kubernetes.nodes", "node-1", role),
	"kubernetes.nodes", "node-2", role,
)

open(ports) := fixture.set_ingress(cluster, [
{"protocol": "tcp", "port_range_min": port, "port_range_max": port, "remote_group_id": "nodes"} |
	some port in ports
])

blocked(snapshot) := sort([finding.subject.name | some finding in found]) if {
	found := rule.findings with input as snapshot
}

test_fires_on_the_nodes_that_serve_the_port if {
	blocked(open([2379, 2380, 10250])) == ["node-1", "node-2"]
	blocked(open([6443, 2379, 10250])) == ["node-1", "node-2"]
	blocked(open([6443, 2379, 2380])) == ["node-1", "node-2", "node-3"]
}

test_fires_under_each_name_of_the_role[name] if {
	some name in ["control-plane", "controlplane", "master"]
	labelled := {"metadata": {"labels": {$"node-role.kubernetes.io/{name}": "true"}}}
	closed := fixture.set_ingress(fixture.change(fixture.healthy, "kubernetes.nodes", "node-1", labelled), [])
	blocked(closed) == ["node-1", "node-2", "node-3"]
}

test_admits_etcd_from_its_members_only if {
	found := rule.findings with input as open([6443, 2379, 10250])
	rules := {[params.remote_ip_prefix, params.port_range_min] | some finding in found; params := finding.actions[_].params}
	rules == {["10.0.1.11/32", 2380], ["10.0.1.12/32", 2380]}
}

test_quiet_with_just_these_ports_in_the_first_family if blocked(open([6443, 2379, 2380, 10250])) == []

test_quiet_on_another_api_server_port if {
	blocked(open([443, 2379, 2380, 10250])) == []
		with data.user as {"params": {"connectivity": {"node_traffic": {"api_server_port": 443}}}}
}

test_quiet_with_a_hosted_control_plane if rule.not_applicable with input as fixture.healthy

test_a_group_is_spare_only_if_nothing_relies_on_it if {
	extra := fixture.add(cluster, "openstack.security_groups", [fixture.group("extra", [])])
	snapshot := fixture.change(extra, "openstack.ports", "port-1", {"security_groups": ["nodes", "extra"]})
	data.lib.flows.survives_without("port-1", "extra") with input as snapshot
	not data.lib.flows.survives_without("port-1", "nodes") with input as snapshot
}

test_quiet_with_an_external_etcd if {
	blocked(open([6443, 10250])) == ["node-1", "node-2"]
	blocked(open([6443, 10250])) == []
		with data.user as {"params": {"connectivity": {"node_traffic": {"external_etcd": true}}}}
}

test_takes_the_api_servers_port_from_its_service if {
	service := {"metadata": {"namespace": "default", "name": "kubernetes"}, "spec": {"ports": [{"port": 443, "targetPort": 8443}]}}
	blocked(fixture.add(open([8443, 2379, 2380, 10250]), "kubernetes.services", [service])) == []
	blocked(fixture.add(open([6443, 2379, 2380, 10250]), "kubernetes.services", [service])) == ["node-1", "node-2"]
}

test_follows_the_installers_ports[name] if {
	some name, [ports, wanted] in {
		"kops": [[443, 2380, 2381, 3988, 4001, 4002, 10250], []],
		"k3s": [[6443, 10250], []],
		"rke2": [[6443, 2379, 2380, 10250], ["node-1", "node-2"]],
	}
	blocked(open(ports)) == wanted with data.user as fixture.flags({"installer": name})
}
