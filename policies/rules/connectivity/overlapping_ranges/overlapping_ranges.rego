# METADATA
# title: The cluster's own ranges hide no address that it must reach
# description: >-
#   Finds a pod range, a Service's address or Docker's bridge that covers a Node, a gateway, a name server, the API server, a server or load
#   balancer behind the nodes' router, or an address to which a controller fails to connect. It also finds a Node's pod range that holds
#   the Service `kubernetes`. A wide range of which no part in use is hit gives info, unless the CNI then leaves packets untranslated.
# custom:
#   severity: warning
#   requires: [kubernetes.nodes, openstack.subnets]
#   optional: [kubernetes.*, openstack.*]
#   why: Packets for that address stay in the cluster, or are dropped for a pod's source address, while each rule and route looks right.
#   fix: Move the pods, the Services or the subnet to a range that nothing else uses. For pods, add a new pool and replace the Nodes.
package rules.connectivity.overlapping_ranges

import data.lib.cni
import data.lib.ip
import data.lib.lists
import data.lib.machines
import data.lib.nodes
import data.lib.pods
import data.lib.services

findings contains finding if {
	some claim in _claims
	hit := {target | some target in _targets; ip.covers(claim.range, target.address); not _is_said_better(claim, target)}
	count(hit) > 0
	failing := [link | some target in hit; some link in target.explains]
	labels := {$"{target.what} {target.address}" | some target in hit}
	finding := {
		"subject": claim.subject,
		"key": claim.range,
		"severity": _severity(claim, failing),
		"cause": $"{claim.cause} overlaps addresses that the cluster must reach",
		"message": $"{claim.what} overlaps {lists.brief(labels, 3)}",
		"evidence": {"range": claim.range, "addresses": {target.address | some target in hit}},
		"explains": array.concat(failing, [{"rule": "routes/*", "subject": claim.subject} | claim.subject.kind == "Node"]),
	}
}

_severity(_, failing) := "error" if failing != []

_severity(claim, []) := {true: "warning", false: "info"}[claim.is_taken]

# A whole range is reported only for what no Node's own range holds.
_is_said_better(claim, target) if {
	claim.is_whole
	pods.ranges_around(ip.cidr(target.address)) != set()
}

_is_said_better(claim, target) if {
	target.is_service
	claim.subject.kind != "Node"
}

# An address in the range of Services is lost only once a Service has it.
_is_said_better(claim, target) if {
	claim.is_of_services
	target.explains != []
}

# Each is {subject, range, what, cause, is_taken}, where a range that is taken keeps packets from their way today.
_claims contains {"subject": nodes.ref(name), "range": range, "what": what, "cause": "A Node's pod range", "is_taken": true} if {
	some target in _targets
	some range in pods.ranges_around(ip.cidr(target.address))
	some name in pods.owners[range]
	what := $"its pod range {range}"
}

_claims contains claim if {
	some range in _whole_pod_ranges
	claim := {
		"subject": _cluster, "range": range, "what": $"the pod range {range}", "cause": "The pod range",
		"is_taken": _is_untranslated(range), "is_whole": true,
	}
}

_claims contains claim if {
	some target in _targets
	not target.is_service
	some key in _services_at[target.address]
	not _serves_names(key, target)
	claim := {
		"subject": services.ref(key), "range": target.address, "what": "its cluster IP", "cause": "The range of Services",
		"is_taken": true,
	}
}

_claims contains claim if {
	some range in machines.cluster.spec.clusterNetwork.services.cidrBlocks
	claim := {
		"subject": _cluster, "range": range, "what": $"the range of Services {range}", "cause": "The range of Services",
		"is_taken": false, "is_of_services": true,
	}
}

# The bridge can be moved, which nothing here shows.
_claims contains claim if {
	some target in _targets
	startswith(target.address, "172.17.")
	some node in input.kubernetes.nodes
	startswith(node.status.nodeInfo.containerRuntimeVersion, "docker:")
	claim := {
		"subject": _cluster, "range": "172.17.0.0/16", "what": "Docker's default bridge 172.17.0.0/16", "cause": "Docker's bridge",
		"is_taken": false,
	}
}

default _cluster := {"kind": "Cluster", "name": "cluster"}

_cluster := {"kind": "Cluster", "name": input.cluster.context} if input.cluster.context != ""

_whole_pod_ranges := pods.pools | {range | some setting in pods.cidrs; some range in setting.value}

# These CNIs masquerade nothing that is bound for their own range, and port security drops a pod's address.
_is_untranslated(range) if {
	cni.name in {"calico", "canal", "flannel"}
	range in {ip.cidr(text) | some text in cni.installed.cidrs}
	pods.mode[ip.family(range)] == "overlay"
	some address in pods.primary[ip.family(range)]
	_is_filtered(address.port_id, range)
} else := false

_cluster_ips := {[address, key] | some key, service in services.by_key; some address in _addresses_of(service.spec)}

_addresses_of(spec) := object.get(spec, "clusterIPs", [object.get(spec, "clusterIP", "")])

_services_at := {address: keys |
	some address in {target.address | some target in _targets}
	keys := {key | some [held, key] in _cluster_ips; held == address}
}

# A subnet may announce the cluster's own DNS.
_serves_names(key, target) if {
	target.what == "the name server"
	some port in services.by_key[key].spec.ports
	port.port == 53
}
