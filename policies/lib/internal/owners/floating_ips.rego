package lib.internal.owners

import data.lib.formats
import data.lib.internal.owners.uses
import data.lib.lifecycle
import data.lib.loadbalancers

# Whose a floating IP is. It follows the object that asks for its address, and the port that it is on.

floating_ip(id) := _judge(id, [_other_project(found), _marks_on("FloatingIP", found), _by_request(found), _by_port(found)]) if {
	found := uses.floating_ips[id]
}

_by_request(found) := {
	"for": {$"our {user.text} has its address" | some user in uses.of_address(found); user.ours},
	"against": {$"{user.text} has its address" | some user in uses.of_address(found); user.context != ""},
}

_by_port(found) := object.union(_part_of_load_balancer(lb.id), {"keep": _reserved(found, lb)}) if {
	lb := load_balancer_of_address(found)
} else := object.union(_part_of("a port", port(found.port_id)), {"stays": {"it is attached to a port"}}) if {
	is_string(found.port_id)
	port(found.port_id)
} else := {"doubts": {"it is on a port that this project cannot see"}, "stays": {"it is attached to a port"}} if {
	is_string(found.port_id)
} else := {"keep": {"it is on no load balancer of this cluster, and an address that was kept on purpose looks the same"}}

# The load balancer whose VIP a floating IP is on.
load_balancer_of_address(found) := _by_vip_port[found.port_id]

# The Ingress controller overwrites the description of an address that the user gives it, so the age must fit too.
_reserved(found, lb) := {"no controller made it for that load balancer"} if {
	not made_for(found, lb)
} else := {"it is older than its load balancer, so someone reserved or kept it"} if {
	not _made_after(found, lb)
} else := notes_on(found, ["tags", "dns_name"])

made_for(found, lb) if formats.description(found.description).cluster == loadbalancers.origin[lb.id].cluster

_made_after(found, lb) if lifecycle.time_ns(found.created_at) >= lifecycle.time_ns(lb.created_at)

_by_vip_port := {lb.vip_port_id: lb | some lb in loadbalancers.by_id; is_string(lb.vip_port_id)}
