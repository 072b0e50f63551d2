package rules.connectivity.overlapping_ranges_test

import data.lib.fixture
import data.rules.connectivity.overlapping_ranges as rule

found(snapshot) := findings if findings := rule.findings with input as snapshot

resolver(address) := fixture.change(fixture.healthy, "openstack.subnets", "subnet-4", {"dns_nameservers": [address]})

ranged(range) := fixture.change(fixture.healthy, "kubernetes.nodes", "node-1", {"spec": {"podCIDR": range, "podCIDRs": [range]}})

with_service(snapshot, name, address, port) := fixture.add(snapshot, "kubernetes.services", [{
	"metadata": {"namespace": "default", "name": name},
	"spec": {"clusterIP": address, "ports": [{"port": port}]},
}])

whole(snapshot) := fixture.add(snapshot, "kubernetes.cloud_controllers", [{
	"metadata": {"namespace": "kube-system", "name": "ccm"},
	"flags": {"cluster-cidr": "10.244.0.0/16"},
}])

dialing(address) := fixture.with_event(
	fixture.healthy, {"kind": "PersistentVolumeClaim", "namespace": "default", "name": "data"},
	"ProvisioningFailed", $`Get "https://cinder:8776/v3": dial tcp {address}:8776: i/o timeout`,
)

test_fires[want] if {
	some want, snapshot in {
		"its pod range 10.244.2.0/24 overlaps the name server 10.244.2.53": resolver("10.244.2.53"),
		"its pod range 10.0.1.0/24 overlaps node node-1 10.0.1.11, node node-2": ranged("10.0.1.0/24"),
		"overlaps the Service kubernetes 10.244.1.1": with_service(fixture.healthy, "kubernetes", "10.244.1.1", 443),
		"its cluster IP overlaps the gateway of subnet cluster-v4, 10.0.1.1": with_service(fixture.healthy, "kubernetes", "10.0.1.1", 443),
		"the pod range 10.244.0.0/16 overlaps the address that a controller cannot reach, 10.244.9.9": whole(dialing("10.244.9.9")),
	}
	contains(min(fixture.messages(found(snapshot))), want)
}

test_fires_as_the_cause_of_the_failure if {
	finding := min(found(dialing("10.244.1.9")))
	finding.severity == "error"
	{"subject": {"kind": "PersistentVolumeClaim", "namespace": "default", "name": "data"}} in finding.explains
}

test_quiet[name] if {
	some name, snapshot in {
		"healthy": whole(with_service(resolver("8.8.8.8"), "kubernetes", "10.96.0.1", 443)),
		"an unused part of the range": whole(resolver("10.244.9.53")),
		"the cluster's own DNS": with_service(resolver("10.96.0.10"), "kube-dns", "10.96.0.10", 53),
		"an address outside": whole(dialing("192.0.2.7")),
	}
	fixture.messages(found(snapshot)) == set()
}
