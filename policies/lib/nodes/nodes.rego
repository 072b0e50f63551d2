# METADATA
# title: Nodes joined to their servers and ports
# description: |
#   Every index is keyed by the Node's name. A Node is joined to the server that its providerID names. Without an
#   OpenStack providerID, it is joined by its system UUID, or else by a name and an address that fit exactly one server.
#   A Node that is not joined has no entry in `server_id`, `server` or `ports`, and `unjoined` says why.
package lib.nodes

import data.lib.cloud
import data.lib.ip

# METADATA
# description: Node objects.
by_name := {node.metadata.name: node | some node in input.kubernetes.nodes}

# METADATA
# description: |
#   The server ID in a providerID of any form that the cloud controller accepts (`openstack:///ID`,
#   `openstack://REGION/ID`, `/ID`), or of Gardener's form `openstack:///REGION/ID`.
provider_server_id(provider_id) := lower(match[1]) if {
	some match in regex.find_all_string_submatch_n(`^(?:openstack://[^/]*|openstack:///[^/]+)?/([^/]+)$`, provider_id, 1)
}

# METADATA
# description: The server ID in each Node's providerID, right or wrong. A Node without an OpenStack providerID has no entry.
named_server_id := {name: provider_server_id(node.spec.providerID) | some name, node in by_name}

# METADATA
# description: The ID of the server to which each Node is joined. A server that a providerID names may no longer exist.
# custom:
#   optional: [openstack.servers, openstack.ports]
server_id := named_server_id if {
	count(contradicted) == 0
	count(_inferred) == 0
} else := object.union(
	object.remove(named_server_id, object.keys(contradicted)),
	{name: join.server_id | some name, join in _inferred},
)

# METADATA
# description: How each Node was joined to its server. It is "providerID", "system UUID" or "name and address".
# custom:
#   optional: [openstack.servers, openstack.ports]
joined_by := {name: object.get(_inferred, [name, "by"], "providerID") | some name, _ in server_id}

# METADATA
# description: The server of each Node, where it exists.
server := {name: cloud.servers[id] | some name, id in server_id}

# METADATA
# description: The array of ports of each Node's server, with trunk subports last. A Node with none has no entry.
ports := {name: _server_ports(id) | some name, id in server_id}

# METADATA
# description: The InternalIPs that each Node reports, in its order.
internal_ips := {name: [ip.address(entry.address) | some entry in node.status.addresses; entry.type == "InternalIP"] |
	some name, node in by_name
}

# METADATA
# description: A Node as a finding's subject or an action's target.
ref(name) := {"kind": "Node", "name": name}

# METADATA
# description: The sorted array of names of the Nodes that are joined to each server, by its ID. More than one is a fault.
of_server := {id: sort(names) |
	some id in server_id
	names := [name | some name, joined in server_id; joined == id]
}

_server_ports(id) := array.concat(attached, subports) if {
	attached := cloud.device_ports[id]
	subports := [cloud.ports[sub.port_id] | some port in attached; some sub in port.trunk_details.sub_ports]
}
