package lib.reach

import data.lib.cloud
import data.lib.ip

# METADATA
# description: |
#   Why a port may send from, and receive for, all of an address or range. Undefined if it may not.
#   It is {"by": "port-security-off"}, {"by": "fixed-ip"}, {"by": "pair", "pairs": [...]}, {"by": "no-address-pairs"}
#   on a cloud without that extension, or {"by": "vnic-type"} for an SR-IOV or bare-metal port, which may filter nothing.
may_use(port_id, text) := {"by": "port-security-off"} if {
	not filtered(cloud.ports[port_id])
	cloud.ports[port_id]
} else := {"by": "pair", "pairs": [pair]} if {
	pair := {"ip_address": ip.cidr(text), "mac_address": cloud.ports[port_id].mac_address}
	pair in cloud.ports[port_id].allowed_address_pairs
} else := {"by": "fixed-ip"} if {
	some fixed in cloud.ports[port_id].fixed_ips
	ip.cidr(fixed.ip_address) == ip.cidr(text)
} else := {"by": "no-address-pairs"} if {
	port := cloud.ports[port_id]
	not cloud.supports_address_pairs(port)
} else := {"by": "pair", "pairs": pairs} if {
	pairs := _covering_pairs(cloud.ports[port_id], text, _sure_traits)
} else := {"by": "vnic-type"} if {
	may_bypass_firewall(cloud.ports[port_id])
}

# METADATA
# description: |
#   For an address that `may_use` refuses: a phrase that says why the port may pass it all the same. Undefined if it surely does not.
use_doubt(port_id, text) := doubt if {
	pairs := _covering_pairs(cloud.ports[port_id], text, _possible_traits)
	doubt := $"the pair {pairs[0].ip_address} has host bits, so it covers its whole range on OVS and one address on OVN; pass --firewall"
}

_covering_pairs(port, text, traits) := pairs if {
	pairs := [pair |
		some pair in port.allowed_address_pairs
		lower(object.get(pair, "mac_address", port.mac_address)) == lower(port.mac_address)
		ip.overlaps(_pair_range(pair, traits), text)
	]
	ip.outside([ip.cidr(text)], [_pair_range(pair, traits) | some pair in pairs], 1) == []
}

# Neutron accepts a pair with host bits, such as 10.244.1.7/24. OVN then allows that one address, and OVS the whole range.
_pair_range(pair, traits) := ip.cidr(pair.ip_address) if {
	"masks-pairs" in traits
} else := ip.cidr(pair.ip_address) if {
	ip.address(ip.cidr(pair.ip_address)) == ip.address(pair.ip_address)
} else := ip.cidr(ip.address(pair.ip_address))

# METADATA
# description: The array of ports that hold an address on a network, as a fixed IP or a one-address pair.
holders(network_id, address) := object.get(_holders, $"{network_id} {ip.cidr(address)}", [])

# METADATA
# description: The text of a fixed IP or a pair is one address, not a range.
is_one_address(text) if regex.match(`^[^/]*$|^[^:]*/32$|/128$`, text)

_holdings := [[key, port] |
	some port in input.openstack.ports
	paired := [ip.cidr(pair.ip_address) | some pair in port.allowed_address_pairs; is_one_address(pair.ip_address)]
	some range in array.flatten([_fixed_ranges[4][port.id], _fixed_ranges[6][port.id], paired])
	key := $"{port.network_id} {range}"
]

_holders := {key: ports |
	some [key, _] in _holdings
	ports := [holding[1] | some holding in _holdings; holding[0] == key]
}
