package lib.ownership

import data.lib.formats
import data.lib.lifecycle
import data.lib.machines
import data.lib.members
import data.lib.peers
import data.lib.sources
import data.lib.teardown

# The IDs of the ports that Cluster API made for this cluster, on its networks, and that nothing uses.

# METADATA
# custom:
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines, openstack.loadbalancers]
stray_ports := {port.id |
	count(stray_port_problems) == 0
	some port in _idle_ports
	cluster := formats.cluster_api(port.description)
	cluster in _cluster_api_names
	not cluster in _others_cluster_api_names
	not _awaited(port)
}

# A phrase for each source without which an unbound port cannot be judged.

# METADATA
# custom:
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines, openstack.loadbalancers]
stray_port_problems := {sources.problem(source) |
	count(_idle_ports) > 0
	some source in [
		"kubernetes.clusters", "kubernetes.machines", "kubernetes.openstackclusters",
		"kubernetes.openstackmachines", "kubernetes.openstackservers", "openstack.loadbalancers",
	]
	sources.unknown(source)
}

_idle_ports := [port |
	some port in input.openstack.ports
	port.device_id == ""
	port.device_owner == ""
	formats.cluster_api(port.description)
	port.network_id in networks
	not is_object(object.get(port, "trunk_details", null))
	not lifecycle.recent(port.created_at)
	not port.id in machines.referred_ports
	not port.id in _ports_in_use
	count({$"{port.network_id} {fixed.ip_address}" | some fixed in port.fixed_ips} & _virtual_addresses) == 0
]

_ports_in_use := {lb.vip_port_id | some lb in input.openstack.loadbalancers} | {address.port_id |
	some address in input.openstack.floatingips
}

# A port may only reserve an address that servers share through their address pairs.
_virtual_addresses := {$"{port.network_id} {split(pair.ip_address, "/")[0]}" |
	some port in input.openstack.ports
	port.device_id != ""
	some pair in port.allowed_address_pairs
}

_cluster_api_names := teardown.cluster_api_names if {
	teardown.network
} else := {name, $"{machines.cluster.metadata.namespace}-{name}"} if {
	name := machines.cluster.metadata.name
}

# The description may hold only the bare name, which a cluster in another namespace can have too.
_others_cluster_api_names := {formats.cluster_api(port.description) |
	some port in input.openstack.ports
	port.network_id in networks
	members.port_server[port.id] in peers.servers
}

# A machine's ports are made before its server, and old providers do not record them.
_awaited(port) if regex.replace(port.name, `-[^-]+$`, "") in _unbuilt

_unbuilt := {resource.metadata.name |
	some resource in input.kubernetes.openstackmachines
	not resource.spec.providerID
}
