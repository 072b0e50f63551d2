# METADATA
# title: OpenStack objects by ID
package lib.cloud

# METADATA
# description: Servers by ID.
servers := {server.id: server | some server in input.openstack.servers}

# METADATA
# description: Ports by ID.
ports := {port.id: port | some port in input.openstack.ports}

# METADATA
# description: Networks by ID.
networks := {network.id: network | some network in input.openstack.networks}

# METADATA
# description: Subnets by ID.
subnets := {subnet.id: subnet | some subnet in input.openstack.subnets}

# METADATA
# description: Routers by ID.
routers := {router.id: router | some router in input.openstack.routers}

# METADATA
# description: Security groups by ID. A group on a port may be missing here, and is then unknown.
groups := {group.id: group | some group in input.openstack.security_groups}

# METADATA
# description: The array of ports of each server or router, by its ID.
device_ports := {device: attached |
	some device in _devices
	attached := [port | some port in input.openstack.ports; port.device_id == device]
}

_devices := {port.device_id | some port in input.openstack.ports; port.device_id != ""}

# METADATA
# description: An OpenStack object as a finding's subject or an action's target.
ref(kind, resource) := {"kind": kind, "id": resource.id, "name": _name(resource)}

# METADATA
# scope: document
# description: What to call an object in a message. Its name, or else its ID.
label(resource) := resource.id if _name(resource) == ""

label(resource) := resource.name if _name(resource) != ""

_name(resource) := resource.name if {
	is_string(resource.name)
} else := object.get(resource, "floating_ip_address", "")
