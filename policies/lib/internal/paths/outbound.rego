package lib.internal.paths

import data.lib.cloud
import data.lib.internal.floating_ips
import data.lib.ip
import data.lib.suggest

# The hop at which a router that has no route for the target sends the packet to its external gateway.
_exit(router, source, target) := _no_gateway(router) if {
	not router.external_gateway_info.network_id
} else := _unknown("gateway", cloud.ref("Router", router), detail) if {
	is_private(target.address)
	target.port_id == ""
	not floating_ips.by_address[target.address]
	detail := $"the router has no route to {target.address}, so the packet leaves by the external gateway and cannot be followed"
} else := _pass("floating IP", _floating_ref(floating), $"stands for {source.address} outside") if {
	floating := _floating_ip(source)
} else := _pass("gateway", cloud.ref("Router", router), "translates the source and sends it to the external network") if {
	ip.family(source.address) == 4
	object.get(router.external_gateway_info, "enable_snat", true) != false
} else := _pass("gateway", cloud.ref("Router", router), "links the subnet to the external network") if {
	not is_private(source.address)
} else := _unknown("gateway", cloud.ref("Router", router), detail) if {
	ip.family(source.address) == 4
	is_private(_gateway_address(router))
	detail := $"the router does not translate {source.address}, and whether the private external network routes it cannot be seen"
} else := _blocked("gateway", "no-snat", cloud.ref("Router", router), detail, _translation_fix(router, source)) if {
	detail := $"{source.address} is a private address, and the router does not translate it"
}

_no_gateway(router) := _with_commands(hop, [command]) if {
	command := ["openstack", "router", "set", ["--external-gateway", _external_network], "--", router.id]
	detail := "the router has no external gateway"
	hop := _blocked("gateway", "no-gateway", cloud.ref("Router", router), detail, "Give the router an external gateway.")
}

# The one external network that the project's other routers and floating IPs use, or else a placeholder.
default _external_network := "EXTERNAL-NETWORK"

_external_network := min(ids) if {
	ids := {router.external_gateway_info.network_id | some router in cloud.routers} | {floating.floating_network_id |
		some floating in input.openstack.floatingips
	}
	count(ids) == 1
}

_translation_fix(router, source) := suggest.command("Ask an administrator to run:", command) if {
	ip.family(source.address) == 4
	network_id := router.external_gateway_info.network_id
	command := ["openstack", "router", "set", "--enable-snat", ["--external-gateway", network_id], "--", router.id]
} else := _exposure(source)
