package lib.loadbalancers

import data.lib.cloud

# METADATA
# description: |
#   The set of ports that Octavia made for each load balancer, by its ID, as far as the project can see them.
#   They go when the load balancer goes, or with the last one that shares them.
ports := {id: union({_vip_ports(lb), _sending_ports(lb), _f5_ports(lb)}) | some id, lb in by_id}

# A port that the user supplied for the VIP has the user's name, and outlives the load balancer.
_vip_ports(lb) := object.get(_additional_vip_ports, lb.id, set()) | {port |
	port := cloud.ports[lb.vip_port_id]
	strings.any_prefix_match(port.name, ["octavia-lb-", "ovn-lb-vip-", "loadbalancer-"])
}

_additional := [[regex.replace(port.name, `^ovn-lb-vip-additional-\d+-`, ""), port] |
	some port in input.openstack.ports
	startswith(port.name, "ovn-lb-vip-additional-")
]

_additional_vip_ports := {id: found |
	some [id, _] in _additional
	found := {entry[1] | some entry in _additional; entry[0] == id}
}

# The ports from which a load balancer reaches or probes its members.
_sending_ports(lb) := _amphora_ports(lb) | _monitor_ports(lb)

# An amphora may send from its VIP, which is all that links it to the load balancer.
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

# The ovn provider has one such port for each subnet, which its load balancers share.
_monitor_ports(lb) := {port |
	lb.provider == "ovn"
	some port in _probes
	some pool in pools[lb.id]
	is_string(pool.healthmonitor_id)
	trim_prefix(port.name, "ovn-lb-hm-") in {member.subnet_id | some member in members[pool.id]}
}

_probes := [port | some port in input.openstack.ports; startswith(port.name, "ovn-lb-hm-")]

# The F5 provider has "self IP" ports in each subnet with a VIP. Their device is the subnet.
_f5_ports(lb) := {port | some port in cloud.device_ports[lb.vip_subnet_id]; port.device_owner == "network:f5selfip"}
