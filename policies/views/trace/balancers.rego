package views.trace

import data.lib.cloud
import data.lib.controller
import data.lib.ip
import data.lib.loadbalancers
import data.lib.reach
import data.lib.services
import data.lib.sources

_balanced(question, source, target) := _stopped(_unknown("load balancer", null, sources.problem(min(unread)))) if {
	unread := {name | some name in _needed(target); sources.unknown(name)}
	count(unread) > 0
} else := _stopped(_cluster_ip(source, target.service)) if {
	target.address in services.by_key[target.service].spec.clusterIPs
} else := _stopped(_no_balancer(source, target.service)) if {
	not target.balancer
} else := {
	"traffic": _some({reach.describe(_front_flow(front)) | some front in fronts}),
	"hops": array.flatten([
		_once([hop | some front in fronts; some hop in _connect(source, target, _front_flow(front))]),
		_balancer_hop(lb),
		[hop | some front in fronts; some hop in _backend(lb, target.service, front, _client(source, target))],
	]),
	"reply": [],
	"notes": ["Inside the cluster, kube-proxy usually skips the load balancer and goes straight to a pod." |
		source.node != ""
		target.service != ""
	],
} if {
	lb := loadbalancers.by_id[target.balancer]
	fronts := [front | some front in _fronts(target); _asked(question, front)]
	count(fronts) > 0
} else := _stopped(_blocked("listener", _balancer_ref(target), detail, "Use one of its ports, or add this one.", [])) if {
	offered := {reach.describe(_front_flow(front)) | some front in _fronts(target)}
	detail := $"it has no such port; it has {_some(offered | {"none" | count(offered) == 0})}"
}

_stopped(hop) := {"traffic": "", "hops": [hop], "reply": []}

_needed(target) := ["kubernetes.services"] if {
	services.by_key[target.service].spec.type != "LoadBalancer"
} else := array.concat(
	["kubernetes.services" | target.service != ""],
	["openstack.loadbalancers", "openstack.listeners", "openstack.pools", "openstack.members"],
)

_once(hops) := [hop | some i, hop in hops; not hop in array.slice(hops, 0, i)]

_balancer_ref(target) := services.ref(target.service) if {
	target.service != ""
} else := loadbalancers.ref(target.balancer)

_no_balancer(source, key) := _unknown("load balancer", null, "the address is a load balancer's that cannot be seen") if {
	key == ""
} else := _blocked("service", services.ref(key), "it has no load balancer", advice, []) if {
	services.handled[key]
	sources.complete("openstack.loadbalancers")
	not services.handled[key].status.loadBalancer.ingress
	advice := $"See why: kubectl describe service -n {replace(key, "/", " ")}"
} else := _unknown("service", services.ref(key), "no load balancer of this project serves it; see `check --rule 'loadbalancers/*'`") if {
	services.by_key[key].spec.type == "LoadBalancer"
} else := _unknown("service", services.ref(key), $"it has no load balancer; trace to node/NAME with --port {port}") if {
	port := services.by_key[key].spec.ports[0].nodePort
} else := _cluster_ip(source, key)

_cluster_ip(source, key) := _blocked("service", services.ref(key), "a cluster IP is reached only from nodes and pods", fix, []) if {
	source.node == ""
	fix := "Go through a Service of type LoadBalancer, or an Ingress."
} else := _unknown("service", services.ref(key), "the node picks one of its pods; trace to pod/NAMESPACE/NAME")

# A front is {port, listener, pool}, as in `loadbalancers.backends`.
_fronts(target) := loadbalancers.backends[target.service] if {
	target.service != ""
} else := [{"port": port, "listener": listener, "pool": array.concat(pools, [null])[0]} |
	some listener in loadbalancers.listeners[target.balancer]
	port := {"port": listener.protocol_port, "protocol": object.get({"UDP": "UDP", "SCTP": "SCTP"}, listener.protocol, "TCP")}
	pools := [pool | some pool in loadbalancers.pools[target.balancer]; pool.id == listener.default_pool_id]
]

_front_protocol(front) := lower(object.get(front.port, "protocol", "TCP"))

_front_flow(front) := reach.traffic(_front_protocol(front), front.port.port, front.port.port)

_asked(question, front) if {
	question.protocol in {"", _front_protocol(front)}
	question.port in {0, front.port.port}
}

# The address that the load balancer sees.
_client(source, target) := source if {
	source.outside
} else := _outside(_public_address(_sender(source))) if {
	target.via
} else := _sender(source) if {
	_masqueraded(source, target)
} else := source

_balancer_hop(lb) := _switched_off("load balancer", loadbalancers.ref(lb.id), $"set --enable {lb.id}") if {
	not lb.admin_state_up
} else := _unknown("load balancer", loadbalancers.ref(lb.id), detail) if {
	not lb.provisioning_status in {"ACTIVE", "PENDING_UPDATE"}
	detail := $"it is {lb.provisioning_status}, so it may not do what its settings say"
} else := _pass("load balancer", loadbalancers.ref(lb.id), "the ovn provider keeps the client's address") if {
	lb.provider == "ovn"
} else := _pass("load balancer", loadbalancers.ref(lb.id), $"the {lb.provider} provider connects from its own address")

_switched_off(step, about, arguments) := _blocked(step, about, "it is administratively down", "Enable it.", [command]) if {
	command := $"openstack loadbalancer {arguments}"
}

_sync := "Have the cloud controller sync the Service, by changing any annotation."

_backend(lb, key, front, client) := [_blocked("listener", loadbalancers.ref(lb.id), detail, _sync, [])] if {
	front.listener == null
	detail := $"no listener has {reach.describe(_front_flow(front))}"
} else := array.concat([_listener_hop(front, client)], _pool_hops(lb, key, front, client))

_listener_hop(front, client) := _switched_off("listener", about, $"listener set --enable {about.id}") if {
	not front.listener.admin_state_up
	about := cloud.ref("Listener", front.listener)
} else := _pass("listener", cloud.ref("Listener", front.listener), $"takes {reach.describe(_front_flow(front))} from anywhere") if {
	_allowed_ranges(front) == []
} else := _pass("listener", cloud.ref("Listener", front.listener), detail) if {
	ranges := [range | some range in _allowed_ranges(front); ip.family(range) == ip.family(client.address)]
	ip.outside([ip.cidr(client.address)], ranges, 1) == []
	detail := $"takes {reach.describe(_front_flow(front))} from {_some(ranges)}"
} else := _blocked("listener", cloud.ref("Listener", front.listener), detail, fix, []) if {
	detail := $"takes {reach.describe(_front_flow(front))} only from {_some(_allowed_ranges(front))}"
	fix := $"Add {_range(client)} to its allowed CIDRs; for a Service, to spec.loadBalancerSourceRanges."
}

_allowed_ranges(front) := [ip.cidr(range) | some range in front.listener.allowed_cidrs]

_pool_hops(lb, key, front, client) := [_unknown("pool", about, "only its L7 policies lead on, and they are not followed")] if {
	front.pool == null
	count(front.listener.l7policies) > 0
	about := cloud.ref("Listener", front.listener)
} else := [_blocked("pool", cloud.ref("Listener", front.listener), "it has no pool", _sync, [])] if {
	front.pool == null
} else := array.concat([_pool_hop(front.pool)], _member_hops(lb, key, front, client))

_enabled(pool) := [member | some member in loadbalancers.members[pool.id]; member.admin_state_up; member.weight > 0]

_healthy(pool) := [member | some member in _enabled(pool); member.operating_status != "ERROR"]

_pool_hop(pool) := _switched_off("pool", cloud.ref("Pool", pool), $"pool set --enable {pool.id}") if {
	not pool.admin_state_up
} else := _blocked("pool", cloud.ref("Pool", pool), "it has no enabled member with a weight", _sync, []) if {
	_enabled(pool) == []
} else := _blocked("pool", cloud.ref("Pool", pool), "its health monitor finds every member down", fix, []) if {
	_healthy(pool) == []
	fix := "Make sure that a pod is ready, and that the monitor's probes are admitted."
} else := _pass("pool", cloud.ref("Pool", pool), $"members in use: {count(_healthy(pool))} of {count(loadbalancers.members[pool.id])}")

# With every member down, what blocks them is the likely reason.
_in_use(pool) := _healthy(pool) if {
	_healthy(pool) != []
} else := _enabled(pool)

# Members that fare alike share one hop, so that a pool of thousands stays readable.
_member_hops(lb, key, front, client) := [_folded(alike) |
	outcomes := [{"name": _member_name(lb, member), "hop": hop, "like": _likeness(hop)} |
		some member in _in_use(front.pool)
		some hop in _member(lb, key, front, client, member)
	]
	some like in {outcome.like | some outcome in outcomes}
	alike := sort([[outcome.name, outcome.hop] | some outcome in outcomes; outcome.like == like])
]

_likeness(hop) := [hop.step != "member", hop.verdict, hop.detail, object.get(hop, "fix", "")]

_folded(alike) := object.union(alike[0][1], {
	"detail": $"{alike[0][1].detail} (on {_some({name | some [name, _] in alike})})",
	"commands": sort({command | some [_, hop] in alike; some command in hop.commands}),
})

_member_name(lb, member) := name if {
	name := _node_of(_member_port(lb, member))
	name != ""
} else := member.address

_member_subnet(lb, member) := cloud.subnets[[id | some id in [member.subnet_id, lb.vip_subnet_id]; is_string(id)][0]]

# A member's subnet may be only the one from which the load balancer reaches it.
_member_port(lb, member) := port.id if {
	port := _holders(_member_subnet(lb, member).network_id, member.address)[0]
} else := port.id if {
	[port] := [port | some network in _our_networks; some port in _holders(network, member.address)]
}

_member(lb, key, front, client, member) := [_lost_member(lb, member, cloud.ref("Pool", front.pool))] if {
	not _member_port(lb, member)
} else := [_blocked("member", cloud.ref("Pool", front.pool), "it leads to a server that is none of our nodes", fix, [])] if {
	key != ""
	_node_of(_member_port(lb, member)) == ""
	fix := "See whose the load balancer is: kubectl openstack check --rule 'loadbalancers/*'"
} else := [_blocked("member", cloud.ref("Pool", front.pool), detail, _sync, [])] if {
	front.port.nodePort != member.protocol_port
	detail := $"it leads to port {member.protocol_port}, and the node port is {front.port.nodePort}"
} else := array.flatten([
	_pass("member", cloud.ref("Pool", front.pool), $"forwards to {reach.describe(flow)}"),
	[_node_port(lb, key, _filter("ingress", _member_port(lb, member), peer, flow)) | some peer in _peers(lb, member, client)],
	_stopped_server(_member_port(lb, member)),
]) if {
	flow := reach.traffic(_front_protocol(front), member.protocol_port, member.protocol_port)
}

_lost_member(lb, member, about) := _blocked("member", about, "no port has its address", _sync, []) if {
	subnet := _member_subnet(lb, member)
	ip.covers(subnet.cidr, member.address)
	not _shared(subnet.network_id)
} else := _unknown("member", about, "no port in sight has its address")

_peers(lb, member, client) := [client] if {
	lb.provider == "ovn"
} else := [_place(range, "") | some range in loadbalancers.own_ranges(lb, subnet)] if {
	subnet := _member_subnet(lb, member)
} else := [_place(ip.anywhere[ip.family(member.address)], "")]

_node_port(lb, key, hop) := object.union_n([hop, {"step": "node port" | key != ""}, _for_clients(lb, key, hop)])

_for_clients(lb, key, hop) := {"fix": fix, "commands": [], "spec": []} if {
	[lb.provider, hop.verdict] == ["ovn", "blocked"]
	count(services.by_key[key].spec.loadBalancerSourceRanges) > 0
	controller.option("manage-security-groups") == true
	fix := "With the ovn provider, members see the client's address. Add it to spec.loadBalancerSourceRanges."
} else := {"fix": $"With the ovn provider, members see the client's address. {hop.fix}"} if {
	[lb.provider, hop.verdict] == ["ovn", "blocked"]
} else := {}
