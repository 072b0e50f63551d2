# Which clusters the project has, what each of them made, and whether each is alive.
#
#   resources.rego  lists the resources, with the mark, the servers and the network of each
#   servers.rego    finds the signs that a server is some cluster's node
#   running.rego    groups such servers into running clusters
#   homes.rego      gives each resource to a running cluster, or to a cluster without servers
#   life.rego       says whether a cluster without servers is alive, dead or unknown, and why
#   commands.rego   gives the command that cleans up after a dead one
#
# Example: two load balancers are named for cluster "kubernetes". One has running members on network beta, and the members
# of the other were on network alpha. That gives one running cluster, and {"name": "kubernetes", "network": ID_OF_ALPHA}, which is dead.

# METADATA
# description: A list that cannot be read is left out. A cluster is never called dead while that could hide its servers.
# custom:
#   optional: [kubernetes.*, openstack.*]
package lib.internal.owners.clusters

import data.lib.cloud
import data.lib.internal.marks
import data.lib.internal.occupants
import data.lib.internal.owners.uses
import data.lib.internal.pool_members
import data.lib.internal.service_groups
import data.lib.loadbalancers
import data.lib.reach
import data.lib.volumes

# Every resource of this project, by ID, as {"kind", "id", "object"}. The ports of routers, of load balancers and of
# Neutron itself are not listed apart from those, and neither is the group that Neutron makes.
entries := {resource.id: {"kind": kind, "id": resource.id, "object": resource} |
	some kind, resources in {
		"Server": cloud.servers, "Port": cloud.ports, "Network": cloud.networks, "Router": cloud.routers, "SecurityGroup": cloud.groups,
		"LoadBalancer": loadbalancers.by_id, "FloatingIP": uses.floating_ips, "Volume": volumes.by_id,
		"VolumeSnapshot": [each | some each in input.openstack.volume_snapshots],
		"ServerGroup": [each | some each in input.openstack.server_groups],
	}
	some resource in resources
	object.get(resource, "project_id", input.cloud.project_id) == input.cloud.project_id
	not _is_part_of_another(kind, resource)
}

# The mark on each resource that has one, by ID.
mark_of := {id: marks.of(entry.kind, entry.object) | some id, entry in entries}

created_at(id) := object.get(entries[id].object, "created_at", object.get(entries[id].object, "created", null))

# The network that a resource was made for. Undefined for one that is on no network, such as a volume.
network_of(id) := _network(entries[id].kind, id)

_is_part_of_another("Port", resource) if resource.id in _load_balancer_ports

_is_part_of_another("Port", resource) if resource.device_owner != ""

_is_part_of_another("SecurityGroup", resource) if resource.name == "default"

_load_balancer_ports := {port.id | some found in loadbalancers.ports; some port in found}

# The existing servers that use each resource, by its ID.
_servers_using := {id: {server | some server in _users(entry.kind, id)} | some id, entry in entries}

_users("Server", id) := {id}

_users("Port", id) := {occupants.port_server[id]}

_users("LoadBalancer", id) := pool_members.live[id]

_users("SecurityGroup", id) := {occupants.port_server[port.id] | some port in reach.members[id]}

_users("Volume", id) := volumes.nova_places(id)

_users("VolumeSnapshot", id) := volumes.nova_places(entries[id].object.volume_id)

_users("ServerGroup", id) := {server | some server in entries[id].object.members; cloud.servers[server]}

_users("FloatingIP", id) := found if {
	found := pool_members.live[_by_vip_port[uses.floating_ips[id].port_id]]
} else := {occupants.port_server[uses.floating_ips[id].port_id]}

# A network or router with a mark is that cluster's, whoever else has a server on it.
_users("Network", id) := occupants.servers_on[id] if not mark_of[id]

_users("Router", id) := {server | some network in _router_networks(id); some server in occupants.servers_on[network]} if not mark_of[id]

_router_networks(id) := {port.network_id | some port in cloud.device_ports[id]; cloud.is_router_interface(port)}

_network("Network", id) := id

_network("Port", id) := cloud.ports[id].network_id

_network("Router", id) := min(_router_networks(id))

_network("LoadBalancer", id) := _load_balancer_network(id)

_network("FloatingIP", id) := network if {
	network := _load_balancer_network(_by_vip_port[uses.floating_ips[id].port_id])
} else := cloud.ports[uses.floating_ips[id].port_id].network_id

# An unused `lb-sg-` group goes with the load balancer of its Service.
_network("SecurityGroup", id) := min(networks) if {
	networks := {_load_balancer_network(lb) |
		some lb in loadbalancers.made_for[service_groups.by_id[id].key]
		loadbalancers.origin[lb].cluster == service_groups.by_id[id].cluster
	}
	count(networks) == 1
}

_load_balancer_network(id) := network if {
	network := min(pool_members.dead_on[id] - {""})
} else := loadbalancers.by_id[id].vip_network_id

_by_vip_port := {lb.vip_port_id: id | some id, lb in loadbalancers.by_id; is_string(lb.vip_port_id)}
