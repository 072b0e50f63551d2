package views.audit

import data.lib.cloud
import data.lib.internal.marks
import data.lib.internal.peers
import data.lib.loadbalancers
import data.lib.members
import data.lib.reach
import data.lib.volumes

_listed_sources := {
	"openstack.servers", "openstack.ports", "openstack.networks", "openstack.subnets", "openstack.routers", "openstack.security_groups",
	"openstack.floatingips", "openstack.loadbalancers", "openstack.pools", "openstack.members",
	"openstack.volumes", "openstack.volume_snapshots",
}

# Every resource of this project, by ID.
_entries := {resource.id: {"kind": kind, "id": resource.id, "object": resource} |
	some kind, resources in {
		"Server": cloud.servers, "Port": cloud.ports, "Network": cloud.networks, "Router": cloud.routers, "SecurityGroup": cloud.groups,
		"LoadBalancer": loadbalancers.by_id, "FloatingIP": _floating_ips, "Volume": volumes.by_id, "VolumeSnapshot": _snapshots,
	}
	some resource in resources
	object.get(resource, "project_id", input.cloud.project_id) == input.cloud.project_id
}

_floating_ips := {address.id: address | some address in input.openstack.floatingips}

_snapshots := {snapshot.id: snapshot | some snapshot in input.openstack.volume_snapshots}

# The mark on each resource that has one, by ID. A load balancer's own ports are not listed apart from it.
_marks := {id: marks.of(entry.kind, entry.object) | some id, entry in _entries; not id in _load_balancer_ports}

_load_balancer_ports := {port.id | some found in loadbalancers.ports; some port in found}

_created_at(entry) := object.get(entry.object, "created_at", object.get(entry.object, "created", null))

# The existing servers that use each marked resource, by its ID.
_servers_using := {id: {server | some server in _users(_entries[id].kind, id)} | some id, _ in _marks}

_users("Server", id) := {id}

_users("Port", id) := {members.port_server[id]}

_users("LoadBalancer", id) := members.live[id]

_users("SecurityGroup", id) := {members.port_server[port.id] | some port in reach.members[id]}

_users("Volume", id) := volumes.nova_places(id)

_users("FloatingIP", id) := {members.port_server[_floating_ips[id].port_id]}

# The network that a resource was made for. Undefined for one that is on no network, such as a volume.
_network("Network", id) := id

_network("Port", id) := cloud.ports[id].network_id

_network("Router", id) := min({port.network_id | some port in cloud.device_ports[id]; cloud.is_router_interface(port)})

_network("LoadBalancer", id) := _load_balancer_network(id)

_network("FloatingIP", id) := network if {
	network := _load_balancer_network(_by_vip_port[_floating_ips[id].port_id])
} else := cloud.ports[_floating_ips[id].port_id].network_id

# An unused `lb-sg-` group goes with the load balancer of its Service.
_network("SecurityGroup", id) := min(networks) if {
	networks := {_load_balancer_network(lb) |
		some lb in loadbalancers.made_for[members.groups[id].key]
		loadbalancers.origin[lb].cluster == members.groups[id].cluster
	}
	count(networks) == 1
}

_load_balancer_network(id) := network if {
	network := min(members.dead_on[id] - {""})
} else := loadbalancers.by_id[id].vip_network_id

_by_vip_port := {lb.vip_port_id: id | some id, lb in loadbalancers.by_id; is_string(lb.vip_port_id)}

# How a peer uses a resource, as {"context", "text"}, by the resource's ID.
_used_by_peer := {id: min(uses) |
	some [id, _] in _peer_uses
	uses := {entry[1] | some entry in _peer_uses; entry[0] == id}
}

_peer_uses := array.concat(
	[[id, {"context": entry.peer, "text": concat(" ", ["its Service", entry.key])}] |
		some entry in peers.load_balancer_services
		some id in ({entry.id} | object.get(_groups_of_service, entry.uid, set()))
	],
	[[volumes.id_in(pv.spec), {"context": peer.cluster.context, "text": concat(" ", ["its PersistentVolume", pv.metadata.name])}] |
		some peer in peers.others
		some pv in peer.kubernetes.persistentvolumes
	],
)

_service_groups := [[group.uid, id] | some id, group in members.groups]

_groups_of_service := {uid: ids |
	some [uid, _] in _service_groups
	ids := {entry[1] | some entry in _service_groups; entry[0] == uid}
}

# What no cluster claims. Ports that belong to something else, and the group that Neutron itself makes, are left out.
_unattributed := [entry |
	some id, entry in _entries
	not _marks[id]
	not id in _claimed_servers
	not _is_part_of_another(entry)
]

_is_part_of_another(entry) if entry.id in _load_balancer_ports

_is_part_of_another(entry) if entry.object.device_owner != ""

_is_part_of_another(entry) if [entry.kind, entry.object.name] == ["SecurityGroup", "default"]
