# METADATA
# title: The cloud controller has initialized every Node
# description: Finds a Node that still has the taint node.cloudprovider.kubernetes.io/uninitialized after the grace period.
# custom:
#   severity: error
#   cuts_traffic: false
#   requires: [kubernetes.nodes]
#   optional: [kubernetes.cloud_controllers, openstack.*]
#   why: Ordinary pods, CoreDNS among them, are not scheduled on the Node, and it may have no addresses.
#   fix: >-
#     Read the cloud controller's log. It has to run, log in to OpenStack, and find the Node's server by providerID or by
#     exactly the Node's name.
package rules.nodes.uninitialized

import data.lib.cloud
import data.lib.events
import data.lib.internal.logs
import data.lib.internal.workloads
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes
import data.lib.sources
import data.lib.suggest
import data.lib.symptom

findings contains lifecycle.for_node(name, _quoting(explanation, quotes, finding)) if {
	some name in _tainted
	node := nodes.by_name[name]
	explanation := _explanation(name)
	quotes := logs.behind(symptom.last_event(_events(node)), "cloud controller", {name})

	finding := {
		"subject": nodes.ref(name),
		"cause": "The cloud controller has not initialized the Node",
		"message": $"it still has the uninitialized taint{explanation.text}",
		"evidence": {"created_at": node.metadata.creationTimestamp, "tainted_nodes": count(_tainted)},
		"advice": explanation.advice,
		"caused_by": workloads.links({"cloud controller"}),
	}
}

_quoting(explanation, quotes, finding) := symptom.only_quoting(quotes, finding) if {
	not explanation.unknown
} else := symptom.quoting(quotes, object.union(finding, {"ruled_out": ruled_out})) if {
	ruled_out := object.union(logs.ruled_out("cloud controller"), {"": "its name and --node-ip" | sources.complete("openstack.servers")})
}

_tainted := {name |
	some name, node in nodes.by_name
	some taint in node.spec.taints
	taint.key == "node.cloudprovider.kubernetes.io/uninitialized"
}

_events(node) := [event |
	some event in events.of("Node", node)
	regex.match(`cloud|route`, object.get(event, ["source", "component"], "cloud"))
]

_explanation(name) := {
	"text": $", because the kubelet's --node-ip {min(wrong)} is not an address of its server",
	"advice": "Correct or remove the kubelet's --node-ip, and restart the kubelet.",
} if {
	held := {fixed.ip_address | some port in nodes.ports[name]; some fixed in port.fixed_ips} | {entry.addr |
		some entries in nodes.server[name].addresses
		some entry in entries
	}
	count(held) > 0
	given := split(nodes.by_name[name].metadata.annotations["alpha.kubernetes.io/provided-node-ip"], ",")
	wrong := {ip.address(trim_space(text)) | some text in given} - held
	count(wrong) > 0
} else := {
	"text": $", because it has no providerID and {_name_problem(name)}",
	"advice": "Give exactly one server the Node's name, or set the Node's providerID. The cloud controller finds a server in no other way.",
} if {
	object.get(nodes.by_name[name], ["spec", "providerID"], "") == ""
	sources.complete("openstack.servers")
	_name_problem(name)
} else := {
	"text": ", as every Node does, and no OpenStack cloud controller is installed in the cluster",
	"advice": "Install openstack-cloud-controller-manager. If it runs outside the cluster, read its log there.",
} if {
	count(_tainted) == count(nodes.by_name)
	sources.complete("kubernetes.cloud_controllers")
	count(input.kubernetes.cloud_controllers) == 0
} else := {"text": ", as every Node does, so the cloud controller is not working", "advice": [_read_log, _try_login], "unknown": true} if {
	count(_tainted) == count(nodes.by_name)
} else := {"text": "", "advice": _read_log, "unknown": true}

_name_problem(name) := $"{count(_servers_named[name])} servers have its name" if {
	count(_servers_named[name]) > 1
} else := $"its server is named {cloud.label(nodes.server[name])}" if {
	not _servers_named[name]
	nodes.server[name]
} else := "no server has its name" if not _servers_named[name]

_servers_named := {name: ids |
	some name in {server.name | some server in input.openstack.servers}
	ids := {server.id | some server in input.openstack.servers; server.name == name}
}

_try_login := suggest.command("To try the controller's own credentials:", ["kubectl", "openstack", "check", "--os-from-cluster"])

default _read_log := "Read the log of openstack-cloud-controller-manager."

_read_log := suggest.command("Read the cloud controller's log:", workloads.log_command(min(found))) if {
	found := {entry.ref | some entry in workloads.controllers; entry.role == "cloud controller"}
	count(found) > 0
}
