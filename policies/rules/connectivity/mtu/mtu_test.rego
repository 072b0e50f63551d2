package rules.connectivity.mtu_test

import data.lib.fixture
import data.rules.connectivity.mtu as rule

configured(name, values) := fixture.add_configmap(fixture.healthy, name, values)

calico(pool, snapshot) := fixture.add(fixture.add_daemonset(snapshot, "calico-node", {}), "kubernetes.calico_ippools", [{
	"spec": object.union({"cidr": "192.168.0.0/16"}, pool),
}])

felix(spec) := fixture.add(fixture.healthy, "kubernetes.calico_felixconfigurations", [{
	"metadata": {"name": "default"},
	"spec": spec,
}])

# The network's MTU is 1442.
largest := {
	"calico ipip": 1422, "calico operator": 1422, "calico vxlan": 1392, "canal": 1392, "cilium": 1442, "flannel": 1442,
	"antrea": 1392, "ovn-kubernetes": 1384,
}

with_mtu(name, mtu) := {
	"calico ipip": calico({"ipipMode": "Always"}, configured("calico-config", {"veth_mtu": $"{mtu}"})),
	"calico operator": calico(
		{"ipipMode": "Always"},
		fixture.add_daemonset(fixture.healthy, "calico-node", {"settings": {"FELIX_IPINIPMTU": $"{mtu}"}}),
	),
	"calico vxlan": calico({"vxlanMode": "Always"}, felix({"vxlanMTU": mtu, "ipipMTU": 9000})),
	"canal": configured("canal-config", {"veth_mtu": $"{mtu}", "net-conf.json": `{"Backend": {"Type": "vxlan"}}`}),
	"cilium": configured("cilium-config", {"mtu": $"{mtu}", "ipam": "kubernetes"}),
	"flannel": configured("kube-flannel-cfg", {"net-conf.json": json.marshal({"Backend": {"Type": "vxlan", "MTU": mtu}})}),
	"antrea": configured("antrea-config", {"antrea-agent.conf": $"defaultMTU: {mtu}"}),
	"ovn-kubernetes": fixture.add_daemonset(
		configured("ovnkube-config", {"ovnkube.conf": $"[default]\nmtu=\"{mtu}\""}),
		"ovnkube-node", {},
	),
}[name]

test_fires_one_byte_over[name] if {
	some name, mtu in largest
	some finding in rule.findings with input as with_mtu(name, mtu + 1)
	contains(finding.advice, $"to {mtu},")
}

test_quiet_when_it_just_fits[name] if {
	some name, mtu in largest
	rule.findings == set() with input as with_mtu(name, mtu)
}

test_quiet_when_automatic[name] if {
	some name, _ in largest
	rule.not_applicable with input as with_mtu(name, 0)
}

test_skipped_when_the_settings_cannot_be_read if {
	count(rule.skipped) == 1 with input as fixture.missing(fixture.healthy, "kubernetes.cni_configmaps", "forbidden")
}
