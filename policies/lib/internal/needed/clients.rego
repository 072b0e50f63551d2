package lib.internal.needed

import data.lib.cloud
import data.lib.controller
import data.lib.internal.floating_ips
import data.lib.internal.paths
import data.lib.ip
import data.lib.loadbalancers
import data.lib.services

# The load balancers whose Service or Ingress shows an address, each as {subject, place, internal}.
# One that shows none is pending, which is another rule's.
published := array.concat(_published_services, _published_ingresses)

# The blockers between the clients of one of `published` and its pools. Members and a Service's allowed ranges
# have rules of their own, which judge every member.
from_clients(entry) := {blocker |
	some front in paths.fronts(entry.place)
	client := _client(entry)
	hops := array.concat(_way_in(entry, client, paths.front_flow(front)), paths.before_members(entry.place, front, client))
	some blocker in _blockers(hops, "clients cannot reach a load balancer")
	not blocker.reason in {"no-listener", "no-pool", "allowed-cidrs"}
	not _admits_other_clients(blocker, entry)
}

_published_services := [{"subject": services.ref(key), "place": place, "internal": _is_internal(service)} |
	some key, _ in loadbalancers.of_service
	service := services.handled[key]
	not service.metadata.deletionTimestamp
	service.status.loadBalancer.ingress[0]
	place := paths.service_places(key)[0]
	place.balancer
]

_is_internal(service) if {
	controller.is_internal(service)
} else := false

# Another cluster may have an Ingress of the same name, so the load balancer must have, or have lost, the address that is shown.
_published_ingresses := [{"subject": subject, "place": paths.balancer_place(id, "", shown), "internal": _is_vip(id, shown)} |
	some ingress in input.kubernetes.ingresses
	not ingress.metadata.deletionTimestamp
	shown := paths.shown_addresses(ingress)
	made := {id | some id in loadbalancers.made_for[services.key(ingress)]; loadbalancers.origin[id].kind == "ingress"}
	id := _serving(made, shown[0])
	subject := {"kind": "Ingress", "namespace": ingress.metadata.namespace, "name": ingress.metadata.name}
]

_serving(ids, address) := min(ids & loadbalancers.at_address[address]) if {
	ids & loadbalancers.at_address[address] != set()
} else := id if {
	floating_ips.by_address[address]
	[id] := [id | some id in ids; loadbalancers.by_id[id].vip_network_id in _node_networks]
}

_node_networks := {cloud.subnets[subnet[0]].network_id | some each in _likenesses; some subnet in each.likeness}

_is_vip(id, shown) := loadbalancers.by_id[id].vip_address in shown

_client(entry) := paths.outside(ip.anywhere[ip.family(entry.place.address)])

# An internal Service may still show the floating IP that was taken from it because it is internal.
_way_in(entry, client, flow) := [hop | some hop in paths.misleading_addresses(entry.place); hop.reason == "address-gone"] if {
	entry.internal
} else := paths.entry(client, entry.place, flow) if {
	_has_outer_address(entry.place)
} else := [hop | _has_external_network; some hop in paths.connect(entry.place, client, paths.routes_only); hop.reason == "no-gateway"]

_has_outer_address(place) if {
	some address in place.shown
	address != place.address
	ip.family(address) == 4
}

_has_outer_address(place) if floating_ips.by_port[place.port_id]

# Where the cloud controller finds no external network behind the router, it gives a public Service only its VIP.
# That is a fault if the cloud does have an external network.
_has_external_network if input.openstack.floatingips[0]

_has_external_network if cloud.routers[_].external_gateway_info.network_id

# Groups on a VIP are there to choose the clients. They are a fault only if they admit none that could connect.
_admits_other_clients(blocker, entry) if {
	some rule in blocker.admitted_instead
	_is_for_clients(rule, entry)
}

_is_for_clients(rule, entry) if {
	some address in entry.place.shown
	names_clients_of(rule, address)
}

_is_for_clients(_, entry) if not _has_outer_address(entry.place)
