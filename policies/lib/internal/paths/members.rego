package lib.internal.paths

import data.lib.cloud
import data.lib.controller
import data.lib.ip
import data.lib.loadbalancers
import data.lib.reach
import data.lib.services
import data.lib.suggest

_pool_hops(lb, key, front, client) := array.concat(
	[_pool_hop(key, front.pool) | not front.pool.admin_state_up == false],
	_member_hops(lb, key, front, client),
)

_enabled(pool) := [member | some member in loadbalancers.members[pool.id]; not member.admin_state_up == false; member.weight > 0]

_healthy(pool) := [member | some member in _enabled(pool); not member.operating_status == "ERROR"]

_pool_hop(key, pool) := _blocked("pool", "no-members", cloud.ref("Pool", pool), "the pool has no members", _resync(key)) if {
	loadbalancers.members[pool.id] == []
} else := _idle_pool(pool) if {
	_enabled(pool) == []
} else := _blocked("pool", "members-down", cloud.ref("Pool", pool), "the health monitor finds every member down", fix) if {
	_healthy(pool) == []
	fix := "Make sure that the members answer on their port, and that their security groups admit the monitor's probes."
} else := _pass("pool", cloud.ref("Pool", pool), $"members in use: {count(_healthy(pool))} of {count(loadbalancers.members[pool.id])}")

# The cloud controller compares only a member's name, address and ports, so a sync would change nothing here.
_idle_pool(pool) := object.union(hop, {"commands": commands, "actions": actions}) if {
	detail := "every member is disabled or has weight 0"
	hop := _blocked("pool", "members-idle", cloud.ref("Pool", pool), detail, "Enable the members, and give them a weight.")
	found := loadbalancers.members[pool.id]
	commands := [["openstack", "loadbalancer", "member", "set", "--enable", ["--weight", max([each.weight, 1])], "--", pool.id, each.id] |
		some each in found
	]
	actions := [{"verb": "member.enable", "target": cloud.ref("Member", each)} | some each in found; each.admin_state_up == false]
}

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
	"at_member": true,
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
	[port] := [port | some network in _node_networks; some port in _holders(network, member.address)]
}

_member(lb, key, front, client, member) := [_lost_member(lb, key, member, cloud.ref("Pool", front.pool))] if {
	not _member_port(lb, member)
} else := [_blocked("member", "wrong-member", cloud.ref("Pool", front.pool), detail, fix)] if {
	key != ""
	_node_of(_member_port(lb, member)) == ""
	detail := "a member is a server that is not a node of this cluster"
	fix := suggest.command("See whose the load balancer is:", ["kubectl", "openstack", "check", ["--rule", "loadbalancers/*"]])
} else := [_blocked("member", "wrong-member", cloud.ref("Pool", front.pool), detail, _sync)] if {
	front.port.nodePort != member.protocol_port
	detail := $"a member has port {member.protocol_port}, but the node port is {front.port.nodePort}"
} else := array.flatten([
	_pass("member", cloud.ref("Pool", front.pool), $"forwards to {reach.describe(flow)}"),
	[_node_port(lb, key, filter("ingress", _member_port(lb, member), peer, flow)) | some peer in _peers(lb, member, client)],
	_stopped_server(_member_port(lb, member)),
]) if {
	flow := reach.traffic(_front_protocol(front), member.protocol_port, member.protocol_port)
}

_lost_member(lb, key, member, about) := _blocked("member", "wrong-member", about, "no port has a member's address", _resync(key)) if {
	subnet := _member_subnet(lb, member)
	ip.covers(subnet.cidr, member.address)
	not _shared(subnet.network_id)
} else := _unknown("member", about, "no visible port has a member's address")

# The places from which a member gets the load balancer's connections.
_peers(lb, member, client) := [client] if {
	lb.provider == "ovn"
} else := [_place(range, "") | some range in loadbalancers.own_ranges(lb, subnet)] if {
	subnet := _member_subnet(lb, member)
} else := [_place(ip.anywhere[ip.family(member.address)], "")]

_node_port(lb, key, hop) := object.union_n([hop, {"step": "node port" | key != ""}, _for_clients(lb, key, hop)])

_for_clients(lb, key, hop) := {"fix": fix, "commands": [], "spec": []} if {
	[lb.provider, hop.reason] == ["ovn", "rules"]
	count(services.by_key[key].spec.loadBalancerSourceRanges) > 0
	controller.option("manage-security-groups") == true
	fix := "With the ovn provider, members see the client's address. Add it to spec.loadBalancerSourceRanges."
} else := {"fix": $"With the ovn provider, members see the client's address. {hop.fix}"} if {
	[lb.provider, hop.reason] == ["ovn", "rules"]
} else := {}
