package lib.cloud

# METADATA
# description: |
#   The port belongs to a Nova server or a bare-metal machine. Ports of routers, load balancers and shares
#   also have a `device_id`, so that field alone does not show a server.
is_server_port(port) if {
	strings.any_prefix_match(port.device_owner, ["compute:", "baremetal:"])
	port.device_id != ""
}

# METADATA
# description: The port attaches a router to a subnet. The router may be plain, distributed or highly available.
is_router_interface(port) if port.device_owner in {
	"network:router_interface",
	"network:router_interface_distributed",
	"network:ha_router_replicated_interface",
}

# METADATA
# description: The port can have allowed address pairs. A cloud without that Neutron extension leaves the field out.
supports_address_pairs(port) if "allowed_address_pairs" in object.keys(port)
