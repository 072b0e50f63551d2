package lib.internal.owners

import data.lib.cloud
import data.lib.formats
import data.lib.internal.marks
import data.lib.internal.occupants
import data.lib.internal.owners.clusters
import data.lib.internal.owners.uses
import data.lib.internal.peers
import data.lib.internal.teardown
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.machines
import data.lib.sources

# Whose a port is. It follows its server, router or load balancer, and otherwise its mark and its network.

port(id) := _judge(id, [_part_of($"server {occupants.label({holder})}", server(holder))]) if {
	holder := occupants.port_server[id]
} else := _judge(id, [_part_of($"router {cloud.label(holder)}", router(holder.id))]) if {
	holder := cloud.routers[cloud.ports[id].device_id]
} else := _judge(id, [_part_of_load_balancer(lb) | some lb in holders]) if {
	holders := _load_balancers_of_port[id]
} else := _judge(id, [_other_project(found), _marks_on("Port", found), _on_loose_port(found)]) if {
	found := cloud.ports[id]
}

# The IDs of the ports that Cluster API made for this cluster, on its networks, and that nothing uses.

# METADATA
# custom:
#   optional: [openstack.loadbalancers]
leftover_ports := {found.id | count(port_problems) == 0; some found in _idle_ports; _made_for_us(found); not uses.awaited_port(found)}

# A phrase for each source without which an unbound port cannot be judged.

# METADATA
# custom:
#   optional: [openstack.loadbalancers]
port_problems := {sources.problem(source) |
	count(_idle_ports) > 0
	some source in [
		"kubernetes.clusters", "kubernetes.machines", "kubernetes.openstackclusters",
		"kubernetes.openstackmachines", "kubernetes.openstackservers", "openstack.loadbalancers",
	]
	sources.unknown(source)
}

# The names under which Cluster API may have marked this cluster's resources: "NAME" and "NAMESPACE-NAME".
default cluster_api_names := set()

cluster_api_names := clusters.to_clean.names if {
	teardown.active
} else := {name, $"{machines.cluster.metadata.namespace}-{name}"} if {
	name := machines.cluster.metadata.name
}

_part_of_load_balancer(id) := _part_of($"load balancer {cloud.label(loadbalancers.by_id[id])}", load_balancer(id))

_kept_for(found) := _reservations(found) | notes_on(found, ["description", "tags", "dns_name"])

_on_loose_port(found) := {"for": {"Cluster API made it for this cluster, on this cluster's network"}, "keep": _reservations(found)} if {
	_made_for_us(found)
} else := {"for": {"it is on a network that only this cluster uses"}, "keep": _kept_for(found)} if {
	not marks.of("Port", found)
	found.device_owner == ""
	found.network_id in (networks - shared_networks)
	count(_on_network(found.network_id, "").doubts) == 0
	not teardown.active
} else := object.union(
	object.filter(_on_network(found.network_id, "it is on a network with"), {"against", "doubts"}),
	{"keep": (_reservations(found) | {"Cluster API did not make it for this cluster"})},
)

_reservations(found) := {$"a server's allowed address pair {range} covers its address, so the address may be in use" |
	some range in uses.covering_pairs(found)
}

_made_for_us(found) if {
	found.network_id in networks
	name := formats.cluster_api(found.description)
	name in cluster_api_names
	not name in _cluster_api_names_of_peers
}

_idle_ports := [found |
	some found in input.openstack.ports
	found.device_id == ""
	formats.cluster_api(found.description)
	found.network_id in networks
	not lifecycle.recent(found.created_at)
	not uses.port(found)
]

# The description may have only the cluster's name, which a cluster in another namespace can have too.
_cluster_api_names_of_peers := {formats.cluster_api(found.description) |
	count(peers.servers) > 0
	some found in input.openstack.ports
	found.network_id in networks
	occupants.port_server[found.id] in peers.servers
}

_load_balancers_of_port_entries contains [found.id, id] if {
	some id, ports in loadbalancers.ports
	some found in ports
}

_load_balancers_of_port_entries contains [lb.vip_port_id, id] if some id, lb in loadbalancers.by_id

_load_balancers_of_port := {key: values |
	some key in {entry[0] | some entry in _load_balancers_of_port_entries}
	values := {entry[1] | some entry in _load_balancers_of_port_entries; entry[0] == key}
}
