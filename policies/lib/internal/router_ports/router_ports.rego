# The ports by which routers are on subnets.
package lib.internal.router_ports

import data.lib.cloud
import data.lib.ip

# The interfaces of routers, each {router_id, port_id, network_id, subnet_id, address}.
interfaces := [interface |
	some port in input.openstack.ports
	cloud.is_router_interface(port)
	some fixed in port.fixed_ips
	interface := {
		"router_id": port.device_id, "port_id": port.id, "network_id": port.network_id,
		"subnet_id": fixed.subnet_id, "address": ip.address(fixed.ip_address),
	}
]

# The ports by which a router is on any of a set of subnets, and that are administratively down.
down(router_id, subnet_ids) := {port |
	some interface in interfaces
	interface.router_id == router_id
	interface.subnet_id in subnet_ids
	port := cloud.ports[interface.port_id]
	port.admin_state_up == false
}
