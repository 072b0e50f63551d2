# METADATA
# title: Nothing else stands in the way of deleting the network
# description: >-
#   In cleanup, finds whatever the plan leaves that will stop the network's deletion, and says whose it is. Router
#   interfaces, and DHCP, metadata and SNAT ports, do not count.
# custom:
#   severity: error
#   requires: [openstack.ports]
#   cleanup: only
#   why: >-
#     Neutron deletes no network that has a port, and removes no router interface that a route needs.
#   fix: >-
#     Have its owner remove it. cleanup never deletes a server, network, subnet or router.
package rules.leftovers.network_blocker

import data.lib.cloud
import data.lib.formats
import data.lib.installers
import data.lib.internal.occupants
import data.lib.internal.owners
import data.lib.internal.owners.clusters
import data.lib.internal.owners.uses
import data.lib.internal.peers
import data.lib.internal.pool_members
import data.lib.internal.teardown
import data.lib.loadbalancers
import data.lib.ownership
import data.lib.reach
import data.lib.suggest

not_applicable if not teardown.network

findings contains _blocker(loadbalancers.ref(id), message, _advice(id), evidence) if {
	some id in (_load_balancers - owners.removable)
	evidence := ownership.evidence[id]
	message := $"{_use_of_network(id)}, and {_whose(id)}"
}

findings contains _blocker(subject, message, "Delete the server, or detach it from the network.", evidence) if {
	some server, ports in _server_ports
	subject := {"kind": "Server", "id": server, "name": object.get(cloud.servers, [server, "name"], "")}
	message := $"it has a port on the network, and {_server_owner(server, ports[0])}"
	evidence := {"ports": [port.id | some port in ports]}
}

findings contains _blocker(cloud.ref("Port", port), _port_owner(port), advice, evidence) if {
	some port in _ports
	not occupants.port_server[port.id]
	advice := suggest.command("If nobody needs it, run:", ["openstack", "port", "delete", "--", port.id])
	evidence := object.filter(port, ["description", "device_id", "device_owner", "fixed_ips", "project_id"])
}

findings contains finding if {
	some router in teardown.routers
	some route in teardown.routes[router.id]
	port := [holder | some holder in reach.holders(teardown.network, route.nexthop); not holder.id in _accounted_for][0]

	message := $"its route {route.destination} leads to {route.nexthop}, which port {cloud.label(port)} still holds"
	advice := suggest.command("If nobody needs the route, run:", [
		"openstack", "router", "remove", "route",
		["--route", $"destination={route.destination},gateway={route.nexthop}"], "--", router.id,
	])
	finding := object.union(
		_blocker(cloud.ref("Router", router), message, advice, route),
		{"key": $"{route.destination} {route.nexthop}", "cause": "A route holds the router's interface on the network"},
	)
}

_blocker(subject, message, advice, evidence) := {
	"subject": subject,
	"cause": $"A {_noun[subject.kind]} that is not proven to be the cluster's leftover blocks the network",
	"message": message,
	"evidence": evidence,
	"advice": advice,
}

_noun := {"LoadBalancer": "load balancer", "Server": "server", "Port": "port", "Router": "route"}

_load_balancers := {id | some id, _ in loadbalancers.by_id; _use_of_network(id)}

_use_of_network(id) := "its VIP is on the network" if {
	loadbalancers.by_id[id].vip_network_id == teardown.network
} else := "it has a port on the network to reach its members" if {
	_has_port_on_network(id)
}

_has_port_on_network(id) if {
	some port in loadbalancers.ports[id]
	port.network_id == teardown.network
}

# An amphora is plugged into each member's subnet, with a port of another project that may be hidden.
_has_port_on_network(id) if {
	loadbalancers.by_id[id].provider in {"amphora", "amphorav2", "octavia"}
	some pool in loadbalancers.pools[id]
	some kind, _ in pool_members.addresses_by_kind[pool.id]
	cloud.subnets[kind.subnet_id].network_id == teardown.network
}

_whose(id) := $"Octavia is still working on it ({loadbalancers.by_id[id].provisioning_status})" if {
	startswith(loadbalancers.by_id[id].provisioning_status, "PENDING_")
} else := "it is younger than --grace" if {
	id in owners.orphans
} else := "it is an API server's, which Cluster API deletes with its cluster" if {
	formats.api_server(loadbalancers.by_id[id])
} else := made if {
	made := _made_by_installer(loadbalancers.by_id[id])
} else := "a user made it" if {
	not loadbalancers.origin[id]
	count(ownership.grounds(id, "against")) == 0
} else := $"it is named for cluster {loadbalancers.origin[id].cluster}" if {
	loadbalancers.origin[id]
	not id in ownership.named
} else := $"it is another cluster's: {max(ownership.evidence[id].against)}" if {
	count(ownership.evidence[id].against) > 0
} else := $"it may be another cluster's: {min(ownership.evidence[id].doubts)}" if {
	count(ownership.evidence[id].doubts) > 0
} else := "only its name says that it is this cluster's"

_advice(id) := "Run cleanup again when the load balancer has stopped changing, or with a shorter --grace." if {
	id in owners.orphans
} else := "Its cluster seems to be alive: delete its Service there." if {
	owners.used_by_running_cluster(id)
} else := $"If that was this cluster's UID, pass --cluster-uid {min(uids)}." if {
	id in ownership.named
	"tag" in ownership.grounds(id, "doubt")
	uids := formats.cluster_uids(loadbalancers.by_id[id])
} else := $"If it is this cluster's, pass --claim {id}." if {
	id in ownership.named
	ownership.verdict[id] == "unknown"
	owners.claimable(id)
} else := "If that is this cluster's controller's name, give it as --cluster-name. Or pass --all-on-network." if {
	loadbalancers.origin[id]
	not id in ownership.named
	pool_members.dead_on[id] == {teardown.network}
} else := "Ask its owner to delete the load balancer, or pass --all-on-network." if {
	loadbalancers.by_id[id].vip_network_id == teardown.network
} else := "Ask its owner to remove the load balancer's members on this network."

# A load balancer's ports are reported under its name, or are deleted with it.
_accounted_for := owners.leftover_ports | {port.id | some found in loadbalancers.ports; some port in found}

_ports := [port |
	some port in teardown.ports
	not port.id in _accounted_for
	not port.device_owner in _removed_by_neutron
	not teardown.interfaces[port.id]
]

# Neutron removes these ports itself, with the network or with the router's interface.
_removed_by_neutron := {"network:dhcp", "network:distributed", "network:floatingip_agent_gateway", "network:router_centralized_snat"}

_server_owner(server, port) := "is a peer's node" if {
	server in peers.servers
} else := "seems to be a node of this cluster" if {
	server in clusters.linked_servers(clusters.to_clean)
} else := $"belongs to project {port.project_id}" if {
	port.project_id != input.cloud.project_id
} else := $"has the mark of {title}" if {
	title := installers.table[installers.maker(cloud.servers[server])].title
} else := "is not known to be any cluster's node"

_made_by_installer(resource) := $"it has the mark of {title}, whose own command to delete a cluster should remove it" if {
	title := installers.table[installers.maker(resource)].title
}

_attached := [[occupants.port_server[port.id], port] | some port in _ports]

_server_ports := {server: ports |
	some [server, _] in _attached
	ports := [entry[1] | some entry in _attached; entry[0] == server]
}

_port_owner(port) := $"it belongs to project {port.project_id}" if {
	port.project_id != input.cloud.project_id
} else := "it is part of a trunk, which must be deleted first" if {
	true in {is_object(object.get(port, "trunk_details", null)), port.device_owner == "trunk:subport"}
} else := $"it is in use by {port.device_owner} {port.device_id}" if {
	port.device_owner != ""
} else := $"it reserves an address of the allowed address pair {min(uses.covering_pairs(port))}" if {
	count(uses.covering_pairs(port)) > 0
} else := $"Cluster API made it for cluster {cluster}, but it is younger than --grace, in use, or another cluster's" if {
	cluster := formats.cluster_api(port.description)
} else := made if {
	made := _made_by_installer(port)
} else := "it is bound to nothing, and no controller of this cluster made it"
