package lib.loadbalancers

import data.lib.ip

# METADATA
# description: |
#   The array of ranges from which a load balancer itself sends in a subnet. An amphora's ports belong
#   to another project, and where they are hidden any address of the subnet may be theirs.
own_ranges(lb, subnet) := sort(addresses) if {
	addresses := {ip.cidr(fixed.ip_address) |
		some port in _sending_ports(lb)
		port.id != lb.vip_port_id
		some fixed in port.fixed_ips
		fixed.subnet_id == subnet.id
	}
	count(addresses) > 0
} else := [ip.cidr(subnet.cidr)]
