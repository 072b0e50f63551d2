# METADATA
# title: Every Node lists the addresses that the cloud controller gives it
# description: |
#   Finds a Node that lacks an address which the cloud controller's `[Networking]` settings and kubelet's `--node-ip`
#   would give it. Where cloud.conf cannot be read, an address on a network or of a family that no Node reports is
#   info, because a setting may leave it out. So is a floating IP where nothing shows that a cloud controller runs.
# custom:
#   severity: warning
#   requires: [kubernetes.nodes, openstack.servers, openstack.ports]
#   optional: [kubernetes.cloud_controllers]
#   why: Routes, load balancer members and the kubelet's certificate are all made from the Node's addresses.
#   fix: |
#     The cloud controller rewrites the addresses every 5 minutes, so editing the Node does not last.
#     Read its log, or correct `--node-ip`.
package rules.addresses.node_incomplete

import data.lib.cloud
import data.lib.internal.addresses
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes
import data.lib.sources

findings contains lifecycle.for_node(name, object.union(finding, _without_any(name))) if {
	some name, entries in _lacking
	sure := {entry.address | some entry in entries; _sure(entry)}
	count(sure) > 0
	finding := {
		"subject": nodes.ref(name),
		"cause": "The Node lacks addresses of its server",
		"message": $"it does not list {concat(", ", sure)}, which its server has",
		"evidence": {"missing": sure, "reported": addresses.of_node[name]},
		"advice": _who_writes_addresses,
	}
}

findings contains lifecycle.for_node(name, finding) if {
	some name, entries in _lacking
	unsure := {entry.address | some entry in entries; not _sure(entry)}
	count(unsure) > 0
	finding := {
		"subject": nodes.ref(name),
		"key": "settings",
		"severity": "info",
		"cause": _explanation.cause,
		"message": $"it does not list {concat(", ", unsure)}; {_explanation.reason}",
		"evidence": {"missing": unsure},
		"advice": _explanation.advice,
	}
}

findings contains lifecycle.for_node(name, finding) if {
	some name, refused in _refused
	finding := {
		"subject": nodes.ref(name),
		"key": "node-ip",
		"cause": "The cloud controller refuses the node's --node-ip",
		"message": $"--node-ip {concat(", ", refused)} is not among its addresses, so they are no longer updated",
		"evidence": {"node_ip": refused, "offered": _addresses(_offered(name))},
		"advice": "Set kubelet's --node-ip to an address of the server that cloud.conf does not leave out.",
	}
}

_without_any(name) := {
	"severity": "error",
	"cause": "The Node has no InternalIP",
	"message": "it lists no InternalIP, so the API server cannot reach its kubelet, and load balancers cannot have it as a member",
} if {
	nodes.internal_ips[name] == []
} else := {}

default _who_writes_addresses := "The cloud controller updates addresses every 5 minutes. If this stays, read its log."

_who_writes_addresses := concat(" ", [
	"No cloud controller was found in the cluster. With the in-tree provider the kubelet writes the addresses, so restart the kubelet,",
	"and read its log. If a cloud controller runs elsewhere, read that log.",
]) if {
	sources.complete("kubernetes.cloud_controllers")
	count(input.kubernetes.cloud_controllers) == 0
}

default _explanation := {
	"cause": "The Node leaves out addresses, perhaps by a setting that cannot be read",
	"reason": "cloud.conf cannot be read, and a setting there may leave the address out",
	"advice": "See internal-network-name and ipv6-support-disabled under [Networking] in cloud.conf.",
}

_explanation := {
	"cause": "The Node leaves out addresses, and no cloud controller seems to run",
	"reason": "only a cloud controller would add that address, and none seems to run",
	"advice": "If the Node should list it, run the cloud controller, and kubelet with --cloud-provider=external.",
} if {
	_no_controller
}

# A controller that runs outside the cluster still leaves its marks on the Nodes.
_no_controller if {
	sources.complete("kubernetes.cloud_controllers")
	count(input.kubernetes.cloud_controllers) == 0
	count({name | some name, node in nodes.by_name; _expects_controller(node)}) == 0
}

_expects_controller(node) if node.metadata.labels["node.kubernetes.io/instance-type"]

_expects_controller(node) if node.metadata.annotations["alpha.kubernetes.io/provided-node-ip"]

_expects_controller(node) if "ExternalIP" in {address.type | some address in node.status.addresses}

_expects_controller(node) if "node.cloudprovider.kubernetes.io/uninitialized" in {taint.key | some taint in node.spec.taints}

_visible := {object.get(controller.config, "networking", {}) | some controller in input.kubernetes.cloud_controllers}

default _settings := {}

_settings := min(_visible) if count(_visible) == 1

# What the controller would list before --node-ip applies, as {address, type, network}.
_offered(name) := {entry | some entry in _offered_among(name, addresses.of_server(nodes.server[name].id))}

_offered_among(name, held) := {entry |
	some entry in _candidates(name, nodes.server[name], held)
	not _ipv6_disabled(entry.address)
}

_unreported(name) := addresses.of_server(nodes.server[name].id) - addresses.of_node[name]

# The cloud controller does not write the addresses of a Node that has no OpenStack providerID.
_servers := object.filter(nodes.server, object.keys(nodes.named_server_id))

# A Node that lists all that its server has, its --node-ip included, needs no closer look.
_suspects := {name |
	some name, server in _servers
	_unreported(name) | (_node_ips(name) - addresses.of_server(server.id)) != set()
} | {name | some name, _ in _servers; count(_settings) > 0; count(_node_ips(name)) > 0}

# The controller starts from the active ports, and then lets Nova's list, by network name, retype or drop each.
_candidates(name, server, held) := (named | active) | access if {
	listed := _listed(server, held)
	named := {{"address": entry.address, "type": _type(entry.network), "network": entry.network} | some entry in listed}
	active := {{"address": address, "type": "InternalIP", "network": ""} |
		some address in (held - _addresses(listed))
		some port in nodes.ports[name]
		port.status == "ACTIVE"
		some fixed in port.fixed_ips
		addresses.canonical(fixed.ip_address) == address
	}
	access := {{"address": entry.address, "type": "ExternalIP", "network": ""} |
		some entry in addresses.held(server.id)
		entry.kind == "access"
		entry.address in held
	}
}

_listed(server, held) := cached | subports if {
	cached := {{"address": address, "network": _fixed_on(network, entry)} |
		some network, entries in server.addresses
		some entry in entries
		address := addresses.canonical(entry.addr)
		address in held
	}
	subports := {{"address": entry.address, "network": cloud.networks[cloud.ports[entry.port_id].network_id].name} |
		some entry in addresses.held(server.id)
		entry.kind == "subport"
		entry.address in held
	}
}

# No setting applies to a floating IP, so it has no network here.
_fixed_on(network, entry) := null if {
	entry["OS-EXT-IPS:type"] == "floating"
} else := network

_type(network) := "ExternalIP" if {
	network == null
} else := "ExternalIP" if {
	network in _settings["public-network-name"]
} else := "InternalIP" if {
	network in object.get(_settings, "internal-network-name", [network])
}

_ipv6_disabled(address) if {
	_settings["ipv6-support-disabled"]
	ip.family(address) == 6
}

_addresses(entries) := {entry.address | some entry in entries}

_node_ips(name) := {addresses.canonical(trim_space(text)) |
	some text in split(nodes.by_name[name].metadata.annotations["alpha.kubernetes.io/provided-node-ip"], ",")
	not trim_space(text) in {"", "0.0.0.0", "::"}
}

_refused := {name: refused |
	some name in _suspects
	count(_node_ips(name)) > 0
	refused := _node_ips(name) - _addresses(_offered(name))
	count(refused) > 0
}

_lacking := {name: {entry | some entry in absent; not _displaced(name, entry)} |
	some name in _suspects
	not _refused[name]
	absent := _offered_among(name, _unreported(name))
	count(absent) > 0
}

# --node-ip discards every other address of its type, in both families.
_displaced(name, entry) if {
	not entry.address in _node_ips(name)
	some chosen in array.concat([e | some e in _offered(name)], object.get(nodes.by_name[name], ["status", "addresses"], []))
	addresses.canonical(chosen.address) in _node_ips(name)
	chosen.type == entry.type
}

_sure(_) if count(_visible) == 1

# All nodes share the settings, so what one Node reports shows what they let through.
_sure(entry) if {
	ip.family(entry.address) in _shown_families
	entry.network in _shown_networks
	not _only_from_controller(entry)
}

_only_from_controller(entry) if {
	_no_controller
	entry.type == "ExternalIP"
}

_shown := {entry |
	some name, _ in _servers
	some entry in _offered(name)
	entry.address in addresses.of_node[name]
}

_shown_networks := {"", null} | {entry.network | some entry in _shown}

_shown_families := {4} | {ip.family(entry.address) | some entry in _shown}
