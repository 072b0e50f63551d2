# What the picture of a report shows above nodes and load balancers, by ID, in parts as in views.nodes.
package views.networks

import data.lib.cloud

segments := {id: {
	"id": id,
	"name": cloud.label(network),
	"ranges": sort([cloud.subnets[subnet].cidr | some subnet in network.subnets]),
	"subjects": array.concat([{"kind": "Network", "id": id}], [{"kind": "Subnet", "id": subnet} | some subnet in network.subnets]),
} |
	some id, network in cloud.networks
}

routers := {id: {
	"name": cloud.label(router),
	"routes": count(object.get(router, "routes", [])),
	"gateway_network_id": object.get(router, ["external_gateway_info", "network_id"], ""),
	"network_ids": {port.network_id | some port in attached; port.device_owner != "network:router_gateway"},
	"subjects": [cloud.ref("Router", router)],
} |
	some id, router in cloud.routers
	attached := object.get(cloud.device_ports, id, [])
}
