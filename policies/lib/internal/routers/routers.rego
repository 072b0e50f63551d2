# The routers of a subnet.
package lib.internal.routers

import data.lib.cloud
import data.lib.sources

# The set of routers with an interface on a subnet. Undefined if one may be out of sight.
of_subnet(subnet) := {cloud.routers[id] | some id in ids} if {
	subnet.project_id == input.cloud.project_id
	sources.complete("openstack.ports")
	ids := {port.device_id | some port in _interfaces; some fixed in port.fixed_ips; fixed.subnet_id == subnet.id}
	count(ids - object.keys(cloud.routers)) == 0
}

_interfaces := [port | some port in input.openstack.ports; cloud.is_router_interface(port)]
