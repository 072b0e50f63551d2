package lib.internal.owners.clusters

import data.lib.formats
import data.lib.internal.occupants

# A cluster without servers as the project itself shows it, with no flags to go by.
found_on(name, network) := idle(name, network, object.get(left_on(network), "uid", ""), set())

# The whole command that plans the removal of what a dead cluster left. It deletes no data, and releases no address that was kept.
cleanup_command(cluster) := array.flatten([
	["kubectl", "openstack", "cleanup", ["--cluster-name", cluster.name], _network_option(cluster.network)],
	[["--cluster-uid", cluster.uid] | cluster.uid != ""],
	[["--claim", concat(",", ids)] | ids := _groups_to_claim(cluster); count(ids) > 0],
	[["--allow", "release-ips"] | count({id | some id in made_by(cluster); _on_load_balancer(entries[id])}) > 0],
	[["--max-deletes", $"{total}"] | total := count({id | some id in made_by(cluster); entries[id].kind in _deleted_kinds}); total > 10],
	[["--peer-context", input.cluster.context] | count(_on_its_network(cluster) & object.keys(occupants.server_nodes)) > 0],
])

_deleted_kinds := {"LoadBalancer", "FloatingIP", "Port", "SecurityGroup"}

_network_option(network) := "--no-network" if {
	network == ""
} else := ["--network", network]

_on_load_balancer(entry) if _by_vip_port[entry.object.port_id]

# A group holds no data, and its controller would make it again. Without a link to the network, only its name says whose it is.
_groups_to_claim(cluster) := {id |
	some id in made_by(cluster)
	entries[id].kind == "SecurityGroup"
	formats.group_controller(entries[id].object) in {"service", "cluster-api"}
	not network_of(id)
	not mark_of[id].cluster in cluster.network_names
}
