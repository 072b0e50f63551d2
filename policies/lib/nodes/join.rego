# Checks each providerID against the evidence, and finds the servers of Nodes that have none.
package lib.nodes

import data.lib.cloud
import data.lib.ip

# METADATA
# description: |
#   The Nodes whose providerID names a server that they cannot be running on, each as {reason, likely_server_id}.
#   `reason` is a clause for a message. `likely_server_id` is the server that fits the Node, or "".
#   Such a Node is not joined, so that no repair writes to another machine's port.
# custom:
#   optional: [openstack.servers, openstack.ports]
contradicted := {name: {"reason": reason, "likely_server_id": _likely_server_id(name)} |
	some name, id in named_server_id
	_system_uuid(name) != id
	reason := _contradiction(name, id)
}

# METADATA
# description: |
#   The Nodes that are not joined to a server, each as {kind, reason}. `reason` is a clause for a message. `kind` is
#   "contradicted", "outside" (no server of the project has the Node's UUID, name or address) or "uncertain".
# custom:
#   optional: [openstack.servers, openstack.ports]
unjoined := {name: _why_unjoined(name) | some name in (object.keys(by_name) - object.keys(server_id))}

# METADATA
# description: The set of what a Node has in common with a server, out of "system UUID", "address" and "name".
# custom:
#   optional: [openstack.servers, openstack.ports]
signs(name, id) := {"system UUID"} if {
	_server_by_uuid(name) == id
} else := {"address" | _shares_address(name, id)} | {"name" | _has_name(name, id)}

# METADATA
# description: The set of IDs of the servers that have a Node's name or one of its addresses.
# custom:
#   optional: [openstack.servers, openstack.ports]
lookalikes(name) := _servers_by_name(name) | _servers_by_address(name)

_has_name(name, id) if {
	cloud.servers[id].name == name
} else if {
	id in _servers_by_name(name)
}

_contradiction(name, id) := $"the Node's system UUID is the ID of server {_label(other)}" if {
	other := _server_by_uuid(name)
	other != id
	_exists(id)
} else := $"server {_label(id)} has none of the Node's addresses ({concat(", ", _node_addresses(name))})" if {
	not _shares_address(name, id)
	_node_addresses(name) != set()
	_server_addresses(id) != set()
} else := $"server {_label(other)} has the Node's name and address" if {
	# Clusters on separate networks often use the same addresses.
	cloud.servers[id].name != name
	not id in _servers_by_name(name)
	other := _server_by_name_and_address(name)
} else := $"server {_label(min(others))} has the Node's name, and nothing but the providerID leads to server {_label(id)}" if {
	cloud.servers[id].name != name
	count(signs(name, id)) == 0
	others := _servers_by_name(name)
	count(others) > 0
}

_likely_server_id(name) := id if {
	id := _server_by_uuid(name)
} else := id if {
	id := _server_by_name_and_address(name)
} else := ""

# {server_id, by} for the Nodes without an OpenStack providerID. A server that fits two Nodes is joined to neither.
_inferred := {name: join |
	some name, join in _candidates
	not join.server_id in _taken
	_rivals[join.server_id] == [name]
}

_candidates := {name: _candidate(name) | some name in (object.keys(by_name) - object.keys(named_server_id))}

_candidate(name) := {"server_id": id, "by": "system UUID"} if {
	id := _server_by_uuid(name)
} else := {"server_id": _server_by_name_and_address(name), "by": "name and address"}

_taken := {id | some name, id in named_server_id; not contradicted[name]}

_rivals := {id: names |
	some id in {join.server_id | some join in _candidates}
	names := [name | some name, join in _candidates; join.server_id == id]
}

_why_unjoined(name) := {"kind": "contradicted", "reason": contradicted[name].reason} if {
	contradicted[name]
} else := {"kind": "uncertain", "reason": $"server {_label(id)} fits this Node, but also fits another Node"} if {
	id := _candidates[name].server_id
} else := {"kind": "uncertain", "reason": "the project's servers or ports could not be read"} if {
	some source in ["openstack.servers", "openstack.ports"]
	not input.sources[source].state == "complete"
} else := {"kind": "uncertain", "reason": $"{count(both)} servers have the Node's name and address"} if {
	both := _servers_by_name(name) & _servers_by_address(name)
	count(both) > 1
} else := {"kind": "uncertain", "reason": $"server {_label(id)} has the Node's address, but another name"} if {
	id := min(_servers_by_address(name))
} else := {"kind": "uncertain", "reason": $"server {_label(id)} has the Node's name, but none of its addresses"} if {
	id := min(_servers_by_name(name))
} else := {"kind": "outside", "reason": "no server of this project has the Node's system UUID, name or address"}

# Nova gives a virtual machine its server ID as the system UUID. Old firmware reverses the bytes of the first three fields.
_server_by_uuid(name) := id if {
	id := _system_uuid(name)
	_exists(id)
} else := swapped if {
	swapped := regex.replace(_system_uuid(name), `^(..)(..)(..)(..)-(..)(..)-(..)(..)-`, "$4$3$2$1-$6$5-$8$7-")
	_exists(swapped)
}

_system_uuid(name) := lower(object.get(by_name[name], ["status", "nodeInfo", "systemUUID"], ""))

_exists(id) if cloud.servers[id]

_exists(id) if cloud.is_server_port(cloud.device_ports[id][0])

_server_by_name_and_address(name) := min(ids) if {
	ids := {id | some id in _servers_by_name(name); _shares_address(name, id)}
	count(ids) == 1
}

_servers_by_name(name) := {id |
	reported := {entry.address | some entry in by_name[name].status.addresses; entry.type == "Hostname"}
	some text in (reported | {name})
	some spelling in {_host_name(text), _host_name(split(text, ".")[0])}
	some id in _ids_by_host_name[spelling]
}

_host_names := [{"host_name": spelling, "id": id} |
	some id, found in cloud.servers
	some text in {found.name, object.get(found, "OS-EXT-SRV-ATTR:hostname", null), object.get(found, ["metadata", "hostname"], null)}
	is_string(text)
	some spelling in {_host_name(text), _host_name(split(text, ".")[0])}
]

_ids_by_host_name := {spelling: ids |
	some spelling in {entry.host_name | some entry in _host_names}
	ids := {entry.id | some entry in _host_names; entry.host_name == spelling}
}

# Nova makes a host name from a server's name in this way.
_host_name(text) := strings.replace_n({" ": "-", "_": "-", ".": "-"}, lower(text))

_servers_by_address(name) := {id | some address in _node_addresses(name); some id in _ids_by_address[address]}

_addresses := [{"address": address, "id": id} | some id, _ in cloud.servers; some address in _server_addresses(id)]

_ids_by_address := {address: ids |
	some address in {entry.address | some entry in _addresses}
	ids := {entry.id | some entry in _addresses; entry.address == address}
}

# The first branch settles a healthy Node without building any set.
_shares_address(name, id) if {
	cloud.device_ports[id][_].fixed_ips[_].ip_address == by_name[name].status.addresses[0].address
} else if {
	_node_addresses(name) & _server_addresses(id) != set()
}

_node_addresses(name) := {ip.address(entry.address) |
	some entry in by_name[name].status.addresses
	entry.type in {"InternalIP", "ExternalIP"}
}

# Nova's own list adds the floating IPs.
_server_addresses(id) := fixed | listed if {
	fixed := {ip.address(entry.ip_address) | some port in _server_ports(id); some entry in port.fixed_ips}
	listed := {ip.address(entry.addr) | some entries in cloud.servers[id].addresses; some entry in entries}
}

_label(id) := label if {
	label := cloud.label(cloud.servers[id])
} else := id
