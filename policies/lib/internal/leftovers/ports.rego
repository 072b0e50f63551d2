package lib.internal.leftovers

import data.lib.cloud
import data.lib.formats
import data.lib.internal.peers
import data.lib.internal.teardown
import data.lib.ip
import data.lib.lifecycle
import data.lib.machines
import data.lib.members
import data.lib.ownership
import data.lib.sources

# The IDs of the ports that Cluster API made for this cluster, on its networks, and that nothing uses.

# METADATA
# custom:
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines, openstack.loadbalancers]
ports := {port.id |
	count(port_problems) == 0
	some port in _unbound_ports
	cluster := formats.cluster_api(port.description)
	cluster in _cluster_api_names
	not cluster in _cluster_api_names_of_peers
	not _waits_for_server(port)
}

# A phrase for each source without which an unbound port cannot be judged.

# METADATA
# custom:
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines, openstack.loadbalancers]
port_problems := {sources.problem(source) |
	count(_unbound_ports) > 0
	some source in [
		"kubernetes.clusters", "kubernetes.machines", "kubernetes.openstackclusters",
		"kubernetes.openstackmachines", "kubernetes.openstackservers", "openstack.loadbalancers",
	]
	sources.unknown(source)
}

# The allowed address pairs of bound ports that cover one of this port's addresses.
# An unbound port often only reserves an address that servers share, as with keepalived or MetalLB.
covering_pairs(port) := {range |
	some fixed in port.fixed_ips
	some range in ip.around(_pair_index[port.network_id], fixed.ip_address)
}

_unbound_ports := [port |
	some port in input.openstack.ports
	port.device_id == ""
	port.device_owner == ""
	formats.cluster_api(port.description)
	port.network_id in ownership.networks
	not is_object(object.get(port, "trunk_details", null))
	not lifecycle.recent(port.created_at)
	not port.id in machines.referred_ports
	not port.id in _ports_in_use
	not _reserves_shared_address(port)
]

_ports_in_use := {lb.vip_port_id | some lb in input.openstack.loadbalancers} | {address.port_id |
	some address in input.openstack.floatingips
}

# A pair for a whole subnet or more says little about one address. Such a port is reported, and the guard holds its deletion.
_reserves_shared_address(port) if {
	some range in covering_pairs(port)
	some fixed in port.fixed_ips
	ip.covers(range, fixed.ip_address)
	not _covers_subnet(range, fixed.subnet_id)
}

_covers_subnet(range, id) if ip.covers(range, cloud.subnets[id].cidr)

_pairs := [[port.network_id, ip.cidr(pair.ip_address)] |
	some port in input.openstack.ports
	port.device_id != ""
	some pair in port.allowed_address_pairs
]

_pair_index := {network: ip.index(ranges) |
	some network in {entry[0] | some entry in _pairs}
	ranges := {entry[1] | some entry in _pairs; entry[0] == network}
}

_cluster_api_names := teardown.cluster_api_names if {
	teardown.active
} else := {name, $"{machines.cluster.metadata.namespace}-{name}"} if {
	name := machines.cluster.metadata.name
}

# The description may have only the cluster's name, which a cluster in another namespace can have too.
_cluster_api_names_of_peers := {formats.cluster_api(port.description) |
	count(peers.servers) > 0
	some port in input.openstack.ports
	port.network_id in ownership.networks
	members.port_server[port.id] in peers.servers
}

# A machine's ports are made before its server, and old providers do not record them.
_waits_for_server(port) if regex.replace(port.name, `-[^-]+$`, "") in _machines_without_server

_machines_without_server := {resource.metadata.name |
	some resource in input.kubernetes.openstackmachines
	not resource.spec.providerID
}
