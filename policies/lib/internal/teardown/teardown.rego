# The deleted cluster that `cleanup` is asked about.
#
# `cleanup` runs the rules as if they were in that cluster: there are no Nodes, Services or PersistentVolumes,
# and the user gives the cluster's name and its network. The command passes these as `data.user.cleanup`:
#
#   {"network_id": "…", "all_on_network": false, "cluster_api_names": ["prod", "tenants-prod"], "first_state": "dead"}
#
# In every other command `active` is undefined, and the lists here are empty.
package lib.internal.teardown

import data.lib.cloud
import data.lib.ip

# The command is `cleanup`.
active if is_string(data.user.cleanup.network_id)

# The cluster's state in the first read of an apply. Undefined in that read.
first_state := data.user.cleanup.first_state

# In `cleanup` and `audit`, the contexts that were read although the user did not name them as other clusters.
contexts_at_hand := {context | some context in data.user.cleanup.contexts_at_hand}

# The user said which cluster holds the objects of Cluster API.
management_named if data.user.cleanup.management_named == true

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

_on_network(address) if {
	some subnet in subnets
	ip.covers(subnet.cidr, address)
}
