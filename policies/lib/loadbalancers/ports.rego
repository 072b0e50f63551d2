package lib.loadbalancers

import data.lib.cloud

# The set of ports that Octavia made for each load balancer, by its ID, as far as they are in sight: the VIP's,
# the amphorae's, and those from which the ovn provider probes members, which its load balancers share.
ports := {id: union({_vip_ports(lb), _amphora_ports(lb), _monitor_ports(lb)}) | some id, lb in by_id}

# A port that the user supplied for the VIP outlives the load balancer.
_vip_ports(lb) := {port |
	port := cloud.ports[lb.vip_port_id]
	strings.any_prefix_match(port.name, ["octavia-lb-", "ovn-lb-vip-"])
}

# An amphora may send from its VIP, which is all that ties it to the load balancer.
_amphora_ports(lb) := {port |
	some amphora in _amphorae[$"{lb.vip_network_id} {lb.vip_address}"]
	some port in cloud.device_ports[amphora]
}

_vrrp := [[concat(" ", [port.network_id, pair.ip_address]), port.device_id] |
	some port in input.openstack.ports
	startswith(port.name, "octavia-lb-vrrp-")
	some pair in port.allowed_address_pairs
]

_amphorae := {vip: devices |
	some [vip, _] in _vrrp
	devices := {entry[1] | some entry in _vrrp; entry[0] == vip}
}

_monitor_ports(lb) := {port |
	lb.provider == "ovn"
	some port in _probes
	some pool in pools[lb.id]
	is_string(pool.healthmonitor_id)
	trim_prefix(port.name, "ovn-lb-hm-") in {member.subnet_id | some member in members[pool.id]}
}

_probes := [port | some port in input.openstack.ports; startswith(port.name, "ovn-lb-hm-")]
