# METADATA
# title: Every address of a Node is its server's
# description: |
#   Finds a Node that reports an address which is not on its server's ports, trunk subports, floating IPs or access IPs.
#   For a Node without an OpenStack providerID, only an address in one of the server's subnets counts.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.servers, openstack.ports]
#   optional: [openstack.subnets]
#   why: The API server, routes and load balancers send traffic for the node to an address that is dead, or that another server has.
#   fix: |
#     The cloud controller rewrites the addresses every 5 minutes, so editing the Node does not last.
#     Correct `--node-ip`, or have the cloud's operator refresh Nova's address cache where that is what is wrong.
package rules.addresses.node_stale

import data.lib.cloud
import data.lib.internal.addresses
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes

findings contains lifecycle.for_node(name, finding) if {
	some name, id in object.union(nodes.server_id, nodes.named_server_id)
	server := cloud.servers[id]
	held := addresses.of_server(id)
	stale := {address |
		some address in (addresses.of_node[name] - held)
		not _lent(server, address)
		_should_be_held(name, address)
	}
	count(stale) > 0
	finding := {
		"subject": nodes.ref(name),
		"cause": "The Node reports addresses that its server does not have",
		"message": $"it reports {concat(", ", stale)}, which its server does not have",
		"evidence": {"stale": stale, "server_id": server.id, "server_addresses": held},
		"advice": _advice(server, stale),
	}
}

_should_be_held(name, _) if nodes.named_server_id[name]

# Without a cloud controller, a Node may report an address of a VPN or a NAT gateway, which OpenStack never sees.
_should_be_held(name, address) if {
	some port in nodes.ports[name]
	some fixed in port.fixed_ips
	ip.covers(cloud.subnets[fixed.subnet_id].cidr, address)
}

# An operator can attach a floating IP of another project, which only Nova shows us.
_lent(server, address) if {
	_cached(server, address, "floating")
	not address in _floating_ips
}

_floating_ips := {floating.floating_ip_address | some floating in input.openstack.floatingips}

_cached(server, address, type) if {
	some entries in server.addresses
	some entry in entries
	entry["OS-EXT-IPS:type"] == type
	addresses.canonical(entry.addr) == address
}

_advice(server, stale) := "Nova's address cache is out of date. Ask the cloud's operator to refresh it for this server." if {
	some address in stale
	some type in ["fixed", "floating"]
	_cached(server, address, type)
} else := "The cloud controller updates addresses every 5 minutes. If this stays, check kubelet's --node-ip."
