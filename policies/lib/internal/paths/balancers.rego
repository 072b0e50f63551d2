package lib.internal.paths

import data.lib.cloud
import data.lib.ip
import data.lib.loadbalancers
import data.lib.reach
import data.lib.services
import data.lib.sources
import data.lib.suggest

_balanced(asked, source, target) := _stopped(_unknown("load balancer", null, sources.problem(min(unread)))) if {
	unread := {name | some name in _sources_of(target); sources.unknown(name)}
	count(unread) > 0
} else := _stopped(_cluster_ip(source, target.service)) if {
	target.address in services.by_key[target.service].spec.clusterIPs
} else := _stopped(_no_balancer(source, target.service)) if {
	not target.balancer
} else := {
	"traffic": _some({reach.describe(front_flow(front)) | some front in chosen}),
	"hops": array.flatten([
		_once([hop | some front in chosen; some hop in connect(source, target, front_flow(front))]),
		_once([hop | some front in chosen; some hop in _through(target, front, _client(source, target))]),
		_once([hop | some front in chosen; some hop in _ovn_hops(source, target, front)]),
	]),
	"reply": [hop | cloud.ports[target.port_id]; some hop in _reply(source, target)],
} if {
	chosen := [front | some front in fronts(target); _is_asked(asked, front)]
	count(chosen) > 0
} else := _stopped(_blocked("listener", "no-listener", _balancer_ref(target), detail, "Use one of its ports, or add this port.")) if {
	offered := {reach.describe(front_flow(front)) | some front in fronts(target)}
	detail := $"the load balancer has no such port; it has {_some(offered | {"none" | count(offered) == 0})}"
}

_stopped(hop) := {"traffic": "", "hops": [hop], "reply": []}

_sources_of(target) := ["kubernetes.services"] if {
	services.by_key[target.service].spec.type != "LoadBalancer"
} else := array.concat(
	["kubernetes.services" | target.service != ""],
	["openstack.loadbalancers", "openstack.listeners", "openstack.pools", "openstack.members"],
)

_balancer_ref(target) := services.ref(target.service) if {
	target.service != ""
} else := loadbalancers.ref(target.balancer)

_no_balancer(source, key) := _unknown("load balancer", null, "the address belongs to a load balancer that cannot be seen") if {
	key == ""
} else := _blocked("service", "pending", services.ref(key), "the Service has no load balancer", advice) if {
	services.handled[key]
	sources.complete("openstack.loadbalancers")
	not services.handled[key].status.loadBalancer.ingress
	advice := suggest.command("See why:", ["kubectl", "openstack", "describe", "--", $"service/{key}"])
} else := _unknown("service", services.ref(key), "no load balancer of this project serves it; see `check --rule 'loadbalancers/*'`") if {
	services.by_key[key].spec.type == "LoadBalancer"
} else := _unknown("service", services.ref(key), $"the Service has no load balancer; trace to node/NAME with --port {port}") if {
	port := services.by_key[key].spec.ports[0].nodePort
} else := _cluster_ip(source, key)

_cluster_ip(source, key) := _blocked("service", "cluster-ip", services.ref(key), detail, fix) if {
	source.node == ""
	detail := "a cluster IP is reached only from nodes and pods"
	fix := "Go through a Service of type LoadBalancer, or an Ingress."
} else := _unknown("service", services.ref(key), "the node picks one of the Service's pods; trace to pod/NAMESPACE/NAME")

# The ports of a balanced place, each {port, listener, pool} as in `loadbalancers.backends`.
fronts(target) := loadbalancers.backends[target.service] if {
	target.service != ""
} else := [{"port": port, "listener": listener, "pool": array.concat(pools, [null])[0]} |
	some listener in loadbalancers.listeners[target.balancer]
	port := {"port": listener.protocol_port, "protocol": object.get({"UDP": "UDP", "SCTP": "SCTP"}, listener.protocol, "TCP")}
	pools := [pool | some pool in loadbalancers.pools[target.balancer]; pool.id == listener.default_pool_id]
]

_front_protocol(front) := lower(object.get(front.port, "protocol", "TCP"))

# The traffic that one of `fronts` takes.
front_flow(front) := reach.traffic(_front_protocol(front), front.port.port, front.port.port)

_is_asked(asked, front) if {
	asked.protocol in {"", _front_protocol(front)}
	asked.port in {0, front.port.port}
}

# The address that the load balancer sees.
_client(source, target) := source if {
	source.outside
} else := outside(_public_address(_sender(source))) if {
	target.via
} else := _sender(source) if {
	_masqueraded(source, target)
} else := source

_through(target, front, client) := array.concat(before_members(target, front, client), [hop |
	front.pool != null
	some hop in _pool_hops(loadbalancers.by_id[target.balancer], target.service, front, client)
])

# The hops inside a load balancer, from its VIP to the pool of one of `fronts`.
before_members(target, front, client) := [_balancer_hop(lb), hop] if {
	front.listener == null
	lb := loadbalancers.by_id[target.balancer]
	hop := _blocked("listener", "no-listener", loadbalancers.ref(lb.id), $"no listener has {reach.describe(front_flow(front))}", _sync)
} else := array.flatten([
	_balancer_hop(lb),
	_vip_groups(lb, front, client),
	_listener_hop(target.service, front, client),
	_pool_faults(target.service, front),
]) if {
	lb := loadbalancers.by_id[target.balancer]
}

# What it takes to enable an ovn load balancer, as {"fix", "commands"}. That provider applies the former admin state,
# so enabling alone stops the traffic until another change rewrites the load balancer. No action does all of this.
enabling_on_ovn(lb) := {"fix": fix, "commands": array.concat([enable], rewrite)} if {
	lb.provider == "ovn"
	fix := "Enable the load balancer, then disable and enable a listener. The ovn provider passes no traffic until that second change."
	enable := ["openstack", "loadbalancer", "set", "--enable", "--wait", "--", lb.id]
	rewrite := [["openstack", "loadbalancer", "listener", "set", option, "--wait", "--", listener.id] |
		listener := [each | some each in loadbalancers.listeners[lb.id]; each.admin_state_up][0]
		some option in ["--disable", "--enable"]
	]
}

_balancer_hop(lb) := object.union_n([_disabled_balancer(lb), enabling_on_ovn(lb), {"actions": []}]) if {
	lb.admin_state_up == false
	lb.provider == "ovn"
} else := _disabled_balancer(lb) if {
	lb.admin_state_up == false
} else := _unknown("load balancer", loadbalancers.ref(lb.id), detail) if {
	not lb.provisioning_status in {"ACTIVE", "PENDING_UPDATE"}
	detail := $"the load balancer is {lb.provisioning_status}, so it may not do what its settings say"
} else := _pass("load balancer", loadbalancers.ref(lb.id), "the ovn provider keeps the client's address") if {
	lb.provider == "ovn"
} else := _pass("load balancer", loadbalancers.ref(lb.id), $"the {lb.provider} provider connects from its own address")

_disabled_balancer(lb) := _disabled("load balancer", loadbalancers.ref(lb.id), words) if {
	words := {"what": "the load balancer", "noun": "loadbalancer", "group": "loadbalancer"}
}

_disabled_part(noun, about) := _disabled(noun, about, {"what": $"the {noun}", "noun": noun, "group": $"loadbalancer {noun}"})

_sync := "Change any annotation of the Service, so that the cloud controller syncs it."

_resync(key) := _sync if {
	key != ""
} else := "Correct the load balancer with the tool that made it."

# With vip_sg_ids, Octavia adds no rule for a listener, and the user's own groups decide.
_vip_groups(lb, front, client) := [object.union(_vip_groups_hop(lb, need, client), {"step": "VIP groups"}) |
	lb.vip_sg_ids[0]
	need := _need("ingress", client, front_flow(front))
]

_vip_groups_hop(lb, need, client) := _pass("", loadbalancers.ref(lb.id), $"its security groups admit {_flow_text(need)}") if {
	reach.groups_admit(lb.vip_sg_ids, need).verdict == "allowed"
} else := object.union_n([hop, _rule_in(lb.vip_sg_ids[0], _wanted(gaps, client)), {"admitted_instead": instead}]) if {
	reach.groups_admit(lb.vip_sg_ids, need).verdict == "blocked"
	gaps := reach.groups_admit(lb.vip_sg_ids, need).gaps
	instead := _admitted_instead(lb.vip_sg_ids, gaps, client)
	detail := $"no rule of the VIP's security groups admits {_flow_text(need)}{_instead_text(lb.vip_sg_ids, instead)}"
	hop := _blocked("", "vip-groups", loadbalancers.ref(lb.id), detail, "")
} else := _unknown("", loadbalancers.ref(lb.id), reach.groups_admit(lb.vip_sg_ids, need).detail)

_flow_text(need) := $"{reach.describe(need.traffic[0])} from {_who(need.peers[0])}"

_listener_hop(key, front, client) := _disabled_part("listener", cloud.ref("Listener", front.listener)) if {
	front.listener.admin_state_up == false
} else := _pass("listener", cloud.ref("Listener", front.listener), $"takes {reach.describe(front_flow(front))} from anywhere") if {
	_allowed_ranges(front) == []
} else := _pass("listener", cloud.ref("Listener", front.listener), detail) if {
	ranges := [range | some range in _allowed_ranges(front); ip.family(range) == ip.family(client.address)]
	ip.outside([ip.cidr(client.address)], ranges, 1) == []
	detail := $"takes {reach.describe(front_flow(front))} from {_some(ranges)}"
} else := object.union(hop, {"client": _range(client)}) if {
	allowed := _some(_allowed_ranges(front))
	detail := $"the listener takes {reach.describe(front_flow(front))} only from {allowed}, not from {_who(_range(client))}"
	hop := _blocked("listener", "allowed-cidrs", cloud.ref("Listener", front.listener), detail, _ranges_fix(key, _range(client)))
}

_ranges_fix(key, range) := $"Add {range} to the Service's spec.loadBalancerSourceRanges." if {
	key != ""
} else := $"Add {range} to the listener's allowed CIDRs."

_allowed_ranges(front) := [ip.cidr(range) | some range in front.listener.allowed_cidrs]

_pool_faults(key, front) := [_unknown("pool", about, "the listener has only L7 policies, which are not followed")] if {
	front.pool == null
	count(front.listener.l7policies) > 0
	about := cloud.ref("Listener", front.listener)
} else := [_blocked("pool", "no-pool", cloud.ref("Listener", front.listener), "the listener has no pool", _resync(key))] if {
	front.pool == null
} else := [_disabled_part("pool", cloud.ref("Pool", front.pool)) | front.pool.admin_state_up == false]
