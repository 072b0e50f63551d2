package lib.internal.proof

import data.lib.admit
import data.lib.cloud
import data.lib.formats
import data.lib.internal.handover
import data.lib.internal.occupants
import data.lib.internal.owners
import data.lib.internal.owners.claims
import data.lib.internal.service_groups
import data.lib.internal.teardown
import data.lib.ip
import data.lib.loadbalancers
import data.lib.machines
import data.lib.nodes
import data.lib.reach
import data.lib.services
import data.lib.sources

# The cases of the verbs that delete nothing.

_make("change", action) := _change(_owner(action.target.kind, action.target.id))

# A pair lets a port answer for an address, and so take the traffic of the port that has it.
_make("address pair", action) := _with(_for_range(_change(owners.port(action.target.id)), action.params.ip_address), {["owner", text] |
	network := cloud.ports[action.target.id].network_id
	some holder in reach.holders(network, ip.cidr(action.params.ip_address))
	occupants.port_server[holder.id]
	reason := owners.why_not(owners.port(holder.id))
	text := $"port {cloud.label(holder)} has that address, and {reason}"
})

# On our nodes, another cluster's group would pass for ours in the next check.
_make("group attachment", action) := _with(_change(owners.port(action.target.id)), {["owner", text] |
	group := owners.group(action.params.id)
	count(group.for) == 0
	reason := owners.why_not(group)
	text := $"security group {cloud.label(cloud.groups[group.id])} cannot be used: {reason}"
})

# Taking a Service's group off a port is the first step of its deletion, and the plugin's own group must lose no packet.
# Other groups are removed for other reasons.
_make("group removal", action) := _with(_change(owners.port(action.target.id)), _group_deletion(action.params.id).objections) if {
	service_groups.by_id[action.params.id]
} else := _handed_over(_change(owners.port(action.target.id)), action.params.id) if {
	action.params.id in admit.own_groups
} else := _change(owners.port(action.target.id))

_make("new group", _) := _own("it is new, and on no port", set())

_make("new rule", action) := _for_range(_change(owner), object.get(action.params, "remote_ip_prefix", null)) if {
	owner := _owner("SecurityGroup", action.target.id)
}

_make("new route", action) := _with(made, {["owner", $"{conflict}; correct the pod range"] | some conflict in conflicts}) if {
	made := _for_range(_change(owners.new_route(action.target.id, action.params)), action.params.destination)
	conflicts := owners.range_conflicts(action.params.destination)
}

# A route for a Node's own range has an owner, and is removed because its next hop is wrong. Any other is removed for the lack of one.
_make("route removal", action) := object.union(made, {"needs": gates}) if {
	gates := {"disruptive" | not owners.useless_route(action.target.id, action.params)}
	owner := owners.route(action.target.id, action.params)
	made := _with({"owner": owner, "objections": _change_objections(owner)}, {objection |
		not teardown.active
		not owners.for_a_node(action.params.destination)
		some objection in _standing(owner, null)
	})
}

_make("address attachment", action) := _with(_change(owners.floating_ip(action.target.id)), _change(holder).objections) if {
	holder := owners.port(action.params.port_id)
}

_make("tag", action) := _own("you claimed it, so its tag has this cluster's former UID", set()) if {
	owners.may_have_former_uid(action.target.id)
	claims.has(action.target.id)
	_keeps_only_our_tag(action)
} else := _with(_change(owners.load_balancer(action.target.id)), {["proof", "it would give the load balancer to a cluster without proof"] |
	action.verb == "loadbalancer.add-tag"
	startswith(action.params.tag, formats.uid_prefix)
	not _is_our_proven_tag(action)
})

# A sync makes our controller write to the load balancer.
_make("sync", action) := _own(_in_this_cluster, {["owner", $"another cluster uses its load balancer: {text}"] |
	some text in owners.evidence[loadbalancers.of_service[_key(action)]].against
	count(owners.grounds(loadbalancers.of_service[_key(action)], "against")) > 0
})

_make("annotation", action) := _own(_in_this_cluster, {objection |
	startswith(action.params.key, "loadbalancer.openstack.org/load-balancer-")
	some objection in _link_objections(services.by_key[_key(action)])
})

_make("provider ID", action) := _change(owners.server(id)) if {
	id := nodes.provider_server_id(action.params.provider_id)
	id == nodes.server_id[action.target.name]
}

_make("machine", action) := _own("it is a Machine of the Cluster that has our Nodes", set()) if machines.by_key[_key(action)]

_make("own mark", _) := _own("the mark's key is made from this cluster's identity", set())

_owner("Port", id) := owners.port(id)

_owner("Router", id) := owners.router(id)

_owner("SecurityGroup", id) := _ours("this plan creates it") if {
	startswith(id, "new:")
} else := owners.group(id)

_owner("FloatingIP", id) := owners.floating_ip(id)

_owner("LoadBalancer", id) := owners.load_balancer(id)

_owner("Listener", id) := owners.load_balancer([each | some each in input.openstack.listeners; each.id == id][0].loadbalancers[0].id)

_owner("Pool", id) := owners.load_balancer([each | some each in input.openstack.pools; each.id == id][0].loadbalancers[0].id)

_owner("Member", id) := owners.load_balancer(pool.loadbalancers[0].id) if {
	member := [each | some each in input.openstack.members; each.id == id][0]
	pool := [each | some each in input.openstack.pools; each.id == member.pool_id][0]
}

_change(owner) := {"owner": owner, "objections": (_change_objections(owner) | _in_cleanup(owner))}

# "No cluster's" is the absence of signs, so every list that could hold one must be known.
_change_objections(owner) := (_ownership(owner) | _unread(["kubernetes.nodes", "openstack.ports"])) | {objection |
	owner.verdict == "unowned"
	some objection in _unread([
		"openstack.servers", "openstack.routers", "openstack.security_groups",
		"openstack.loadbalancers", "openstack.members", "openstack.volumes",
	])
}

# A pod range that covers the addresses of others would let those in, or let our node speak as them.
_for_range(made, range) := object.union(made, {"needs": {"disruptive" | is_string(range); _covers_others(range)}})

_covers_others(range) if count(owners.range_conflicts(range)) > 0

_covers_others(range) if owners.overrides_a_route(range)

_handed_over(made, id) := object.union(made, {"notes": ["Other groups admit all that this one does, and no rule names it."]}) if {
	id in handover.spare
} else := _with(made, {["use", $"the plugin's group may still be needed: {handover.why_needed(id)}"]})

_with(made, objections) := object.union(made, {"objections": (made.objections | objections)})

_own(reason, objections) := {"owner": _ours(reason), "objections": objections}

_ours(reason) := {"verdict": "ours", "for": {reason}, "against": set(), "doubts": set(), "shared": set(), "claimed": true}

_in_this_cluster := "it is an object of this cluster"

_key(action) := $"{action.target.namespace}/{action.target.name}"

_keeps_only_our_tag(action) if [action.verb, action.params.tag] == ["loadbalancer.add-tag", owners.tag]

_keeps_only_our_tag(action) if {
	action.verb == "loadbalancer.remove-tag"
	action.params.tag != owners.tag
}

_is_our_proven_tag(action) if {
	action.params.tag == owners.tag
	owners.may_tag(action.target.id)
}

# Without these annotations the controller makes a new load balancer, or takes one by its name.
_link_objections(service) := {["cluster", owners.wrong_cloud]} if {
	owners.wrong_cloud
} else := {["use", $"its load balancer {id} is not known to be gone"]} if {
	id := services.annotation(service, "load-balancer-id")
	not sources.gone("LoadBalancer", id)
} else := set()
