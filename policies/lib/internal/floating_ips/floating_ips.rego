# Floating IPs and their port forwardings.
package lib.internal.floating_ips

import data.lib.internal.router_ports
import data.lib.reach

# Floating IPs by their address.
by_address := {floating.floating_ip_address: floating | some floating in input.openstack.floatingips}

# The array of floating IPs that are attached to a port, by the port's ID. A port with none has no entry.
by_port := {id: found |
	some id in {floating.port_id | some floating in input.openstack.floatingips; is_string(floating.port_id)}
	found := [floating | some floating in input.openstack.floatingips; floating.port_id == id]
}

# A floating IP with port forwardings is attached to no port. Each forwarding leads some of its ports to one:
#
#   {"floating": FLOATING IP, "id": ID, "port_id": ID, "address": "10.0.1.11", "outer": TRAFFIC, "inner": TRAFFIC}
#
# The ID of the port is missing from the answers of some releases, so it is also found by the address.
forwardings := [forwarding |
	some floating in input.openstack.floatingips
	some entry in floating.port_forwardings
	forwarding := {
		"floating": floating, "id": object.get(entry, "id", ""), "address": entry.internal_ip_address,
		"port_id": _forwarded_port(floating, entry),
		"outer": _forwarded_traffic(entry, "external_port"), "inner": _forwarded_traffic(entry, "internal_port"),
	}
]

# The array of `forwardings` that lead to a port, by the port's ID. A port with none has no entry.
forwardings_by_port := {id: found |
	some id in {forwarding.port_id | some forwarding in forwardings}
	found := [forwarding | some forwarding in forwardings; forwarding.port_id == id]
}

_forwarded_port(floating, entry) := entry.internal_port_id if {
	is_string(entry.internal_port_id)
} else := [port.id |
	some interface in router_ports.interfaces
	interface.router_id == floating.router_id
	some port in reach.holders(interface.network_id, entry.internal_ip_address)
	some fixed in port.fixed_ips
	fixed.ip_address == entry.internal_ip_address
][0]

# A forwarding has one port, or a range such as "8000:8010".
_forwarded_traffic(entry, field) := reach.traffic(entry.protocol, entry[field], entry[field]) if {
	is_number(entry[field])
} else := reach.traffic(entry.protocol, min(bounds), max(bounds)) if {
	bounds := [to_number(text) | some text in split(entry[$"{field}_range"], ":")]
}
