# The deleted cluster that `cleanup` is asked about.
#
# `cleanup` runs the rules as if they were in that cluster: there are no Nodes, Services or PersistentVolumes,
# and the user gives the cluster's name and its network. The command passes these as `data.user.cleanup`:
#
#   {"network_id": "…", "all_on_network": false, "cluster_api_names": ["prod", "tenants-prod"], "context": "beta"}
#
# In every other command `active` is undefined, and the lists here are empty.
package lib.internal.teardown

import data.lib.cloud
import data.lib.formats
import data.lib.ip
import data.lib.loadbalancers
import data.lib.members
import data.lib.settings

# The command is `cleanup`.
active if data.user.cleanup

# The name that the cluster's cloud controller had.
name := settings.cluster.name.value if active

# The ID of the cluster's network. Undefined if that network is already gone.
network := data.user.cleanup.network_id if data.user.cleanup.network_id != ""

# The user asked for every load balancer with its VIP on the network.
all_on_network if data.user.cleanup.all_on_network == true

# The network's subnets.
subnets := [subnet | network; some subnet in cloud.subnets; subnet.network_id == network]

# The network's ports.
ports := [port | network; some port in cloud.ports; port.network_id == network]

# The routers with an interface on the network, by ID.
routers := {router.id: router | some port in ports; router := cloud.routers[port.device_id]}

# The network's router interfaces, by port ID.
interfaces := {port.id: port | some port in ports; cloud.is_router_interface(port)}

# For each of the routers, the array of its routes whose next hop is in one of the network's subnets.
routes := {id: [route | some route in router.routes; _on_network(route.nexthop)] | some id, router in routers}

# The names that Cluster API may have used for this cluster in a description: "NAME" and "NAMESPACE-NAME".
cluster_api_names := ({name} | {given | some given in data.user.cleanup.cluster_api_names}) | cluster_api_names_of_network

# The name in the network's own description, if Cluster API made the network for a cluster of this name.
cluster_api_names_of_network := {found |
	found := formats.cluster_api(cloud.networks[network].description)
	fits_name(found)
}

# A Cluster API name could be this cluster's, in some namespace.
fits_name(text) if endswith($"-{text}", $"-{name}")

# The IDs of the load balancers that carry the cluster's name, on any network.
named_load_balancers := {id | active; some id, origin in loadbalancers.origin; origin.cluster == name}

# Those of them whose members were on the network and are all gone.
abandoned_load_balancers := {id | some id in named_load_balancers; network in members.dead_on[id]}

# Those of them that were made for a cluster on another network.
load_balancers_elsewhere := {id |
	some id in (named_load_balancers - abandoned_load_balancers)
	not loadbalancers.by_id[id].vip_network_id == network
}

# The network shows that a cluster of this name was on it, so more than the user's flags links the two.
network_confirms_name if count(abandoned_load_balancers) > 0

network_confirms_name if {
	some id in named_load_balancers
	loadbalancers.by_id[id].vip_network_id == network
}

network_confirms_name if cloud.networks[network].name == name

network_confirms_name if count(cluster_api_names_of_network) > 0

network_confirms_name if formats.cluster_api(ports[_].description) in cluster_api_names

# With --capi-cluster, the cluster's own objects gave the network.
network_confirms_name if {
	data.user.cleanup.cluster_api_names
	some resource in input.kubernetes.openstackclusters
	resource.status.network.id == network
}

_on_network(address) if {
	some subnet in subnets
	ip.covers(subnet.cidr, address)
}
