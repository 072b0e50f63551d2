# METADATA
# title: Every Node names its own server
# description: |
#   Finds a providerID that is missing, malformed, shared, for another region, or not that of the Node's Machine.
#   A node of another provider is reported as info, because no other rule can check it.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.servers]
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines]
#   why: |
#     The providerID is the only link from a Node to its server. Without it the node gets no addresses, routes or
#     volumes, and no other rule checks it. With a wrong one, the cloud controller may delete the Node.
#   fix: |
#     An empty providerID is set when exactly one server has the node's name and address (disruptive). Kubernetes
#     never lets it change afterwards, so a wrong one takes deleting the Node and restarting its kubelet.
package rules.addresses.provider_id

import data.lib.cloud
import data.lib.ip
import data.lib.lifecycle
import data.lib.machines
import data.lib.nodes
import data.lib.sources

findings contains lifecycle.for_node(name, object.union(finding, _remedy(name))) if {
	some name in _empty
	finding := {
		"subject": nodes.ref(name),
		"cause": "The node has no providerID",
		"message": "it has no providerID, so nothing links it to a server and no other rule checks it",
		"evidence": {"matching_servers": _matches(name)},
	}
}

findings contains finding if {
	some name, id in _unusable
	_other_provider(id)
	finding := {
		"subject": nodes.ref(name),
		"severity": "info",
		"cause": "The node belongs to another provider",
		"message": $"its providerID {id} is not OpenStack's, so no other rule checks it",
		"evidence": {"provider_id": id},
		"advice": "If it is an OpenStack server, register it again with kubelet's --cloud-provider=external.",
	}
}

findings contains _wrong(name, "malformed", "is malformed", "is not of the form openstack:///SERVER-ID") if {
	some name, id in _unusable
	not _other_provider(id)
}

findings contains _wrong(name, "shared", "is shared with another node", $"is also that of node {other}") if {
	some names in _sharing
	count(names) > 1
	some i, name in names
	other := names[(i + 1) % count(names)]
}

findings contains _wrong(name, "region", "names another region", $"is not for region {input.cloud.region}") if {
	input.cloud.region != ""
	some name, _ in nodes.server
	not machines.provider_region(_provider_id(name)) in {"", input.cloud.region}
}

findings contains _wrong(name, key, "differs from its Machine's", $"differs from {wanted} of Machine {key}") if {
	some key, machine in machines.by_key
	name := machine.node_ref
	not machine.server_id in {"", nodes.server_id[name]}
	wanted := machine.object.spec.providerID
}

findings contains lifecycle.for_machine(key, finding) if {
	some keys in machines.server_keys
	count(keys) > 1
	some i, key in keys
	finding := {
		"subject": machines.by_key[key].ref,
		"cause": "Two Machines name one server",
		"message": $"its providerID is also that of Machine {keys[(i + 1) % count(keys)]}",
		"evidence": {"server_id": machines.by_key[key].server_id},
		"advice": "Deleting either Machine deletes the server. Drain the node first, then delete both.",
	}
}

skipped contains $"Nodes were not compared with their Machines: {sources.problem(source)}" if {
	some source in ["kubernetes.machines", "kubernetes.openshift_machines"]
	sources.unknown(source)
}

skipped contains reason if some reason in machines.doubts

_wrong(name, key, cause, detail) := lifecycle.for_node(name, {
	"subject": nodes.ref(name),
	"key": key,
	"cause": $"The node's providerID {cause}",
	"message": $"its providerID {_provider_id(name)} {detail}",
	"evidence": {"provider_id": _provider_id(name)},
	"advice": "It cannot be edited. Drain and delete the Node that is wrong, then restart its kubelet.",
})

_provider_id(name) := object.get(nodes.by_name[name], ["spec", "providerID"], "")

_empty := {name | some name, _ in nodes.by_name; _provider_id(name) == ""}

_unusable := {name: _provider_id(name) | some name, _ in nodes.by_name; not name in _empty; not nodes.server_id[name]}

_other_provider(id) if {
	regex.match(`^[A-Za-z][A-Za-z0-9+.-]*://`, id)
	not startswith(lower(id), "openstack:")
}

_sharing := {id: names |
	some id in _claimed
	names := [name | some name, named in nodes.server_id; named == id]
}

_claimed := {id | some id in nodes.server_id}

_namesakes := {name: ids |
	some name in (_empty & {server.name | some server in input.openstack.servers})
	ids := [server.id | some server in input.openstack.servers; server.name == name]
}

_matches(name) := {id |
	some id in _namesakes[name]
	some port in cloud.device_ports[id]
	some fixed in port.fixed_ips
	ip.address(fixed.ip_address) in nodes.internal_ips[name]
}

_remedy(name) := {
	"advice": $"Server {id} has its name and address. Set the providerID to {machines.provider_id(id)}.",
	"actions": [{
		"verb": "node.set-provider-id",
		"target": nodes.ref(name),
		"params": {"provider_id": machines.provider_id(id)},
	}],
} if {
	count(_matches(name)) == 1
	some id in _matches(name)
	not id in _claimed
	object.get(machines.of_node, [name, "server_id"], "") in {"", id}
} else := {"advice": "No single free server has its name and address. Set kubelet's --provider-id=openstack:///SERVER-ID."}
