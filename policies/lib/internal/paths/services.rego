# What kube-proxy adds to a connection: its short cut past a load balancer, and the last step from a node to a pod.
# The snapshot does not say where a Service's pods run, so that step is followed to the pods of every node.
package lib.internal.paths

import data.lib.cloud
import data.lib.internal.mtus
import data.lib.internal.pod_reach
import data.lib.ip
import data.lib.loadbalancers
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.services

# As `follow`, up to the pod that answers.
follow_to_pod(asked, source, target) := {
	"target": target,
	"traffic": _some({reach.describe(front_flow(entry)) | some entry in entries}),
	"hops": array.flatten([
		_short_cut(source, entries[0].key),
		_once([hop | some entry in entries; some hop in _to_pods([source], entry, ip.family(source.address))]),
	]),
	"reply": [],
} if {
	source.node != ""
	entries := [entry | some entry in _intercepted(target); _is_asked(asked, entry)]
	entries != []
} else := object.union(path, {"hops": array.flatten([path.hops, _mtu_hops(source, path.target), _onward(asked, path.target)])}) if {
	path := follow(asked, source, target)
}

# The ports of the Services that show the target's address, each {key, port}.
_intercepted(target) := [{"key": key, "port": port} |
	some key, service in services.by_key
	object.get(target, "service", "") in {"", key}
	_intercepts(service, target)
	some port in service.spec.ports
]

_intercepts(service, target) if {
	some entry in service.status.loadBalancer.ingress
	object.get(entry, "ipMode", "VIP") == "VIP"
	ip.address(entry.ip) in ({object.get(target, "via", target.address)} | {address | some address in target.shown})
}

_short_cut(source, key) := _unknown("kube-proxy", services.ref(key), detail) if {
	ranges := services.by_key[key].spec.loadBalancerSourceRanges
	ranges != []
	[range | some range in ranges; ip.covers(trim_space(range), source.address)] == []
	detail := $"skips the load balancer, and may refuse {source.address}, which is not in loadBalancerSourceRanges"
} else := _pass("kube-proxy", services.ref(key), "skips the load balancer inside the cluster, and goes straight to a pod")

_onward(asked, target) := _once([hop |
	some entry in _node_ports_reached(asked, target)
	not services.by_key[entry.key].spec.externalTrafficPolicy == "Local"
	some hop in _to_pods(entry.senders, entry, ip.family(target.address))
])

# The node ports at which the connection arrives, each {key, port, senders}, where the senders are the nodes' places.
_node_ports_reached(asked, target) := [{"key": key, "port": front.port, "senders": senders} |
	some key in loadbalancers.users[target.balancer]
	target.service in {"", key}
	some front in loadbalancers.backends[key]
	_is_asked(asked, front)
	lb := loadbalancers.by_id[target.balancer]
	names := {_node_of(_member_port(lb, member)) | some member in _in_use(front.pool)}
	senders := [_place(link.address, link.port_id) | some name in _sample(names); link := _link(name, ip.family(target.address))]
] if {
	target.balanced
} else := [{"key": key, "port": port, "senders": [target]} |
	target.node != ""
	not target.pod
	some key, service in services.by_key
	some port in service.spec.ports
	_is_asked(asked, {"port": object.union(port, {"port": port.nodePort})})
	asked.port != 0
]

# A large cluster is followed for some nodes, and for those that are known to be cut off.
_sample(names) := array.concat(array.slice(sort(running & suspects), 0, 8), array.slice(sort(running - suspects), 0, 12)) if {
	running := {name | some name in names; name in pod_reach.hosts}
	suspects := {name | some found in pod_reach.cut_off; some name, _ in found}
}

_to_pods(senders, entry, family) := _pod_hops(services.ref(entry.key), {target.node | some target in targets}, faults) if {
	targets := [pod_place(ip.address(range), name) |
		some name in _sample(pod_reach.hosts)
		range := [range | some range in pods.ranges[name]; ip.family(range) == family][0]
	]
	faults := [{"node": target.node, "hop": hop} |
		some i, sender in senders
		some j, target in targets
		min([i, j]) < 2
		some hop in array.flatten([connect(sender, target, _pod_flow(entry.port)), _reply(sender, target), _mtu_hops(sender, target)])
		hop.verdict != "pass"
	]
}

_pod_flow(port) := flow if {
	flow := pod_reach.traffic(port)
} else := reach.all_ports(_front_protocol({"port": port}))

# A share of the connections surely fails only if it does so wherever the pods run.
_pod_hops(about, names, faults) := [_pass("pods", about, "the way to a pod on any node is open") | names != set()] if {
	faults == []
} else := [object.union(fault.hop, {"step": "pods"}) | some fault in _first_of_each_kind(faults)] if {
	names == {fault.node | some fault in faults; fault.hop.verdict == "blocked"}
} else := [object.union(fault.hop, {"step": "pods", "verdict": "unknown", "detail": detail}) |
	some fault in _first_of_each_kind(faults)
	detail := $"if the Service has a pod on {fault.node}: {fault.hop.detail}"
]

_first_of_each_kind(faults) := [[fault | some fault in faults; _kind_of(fault) == kind][0] |
	some kind in {_kind_of(fault) | some fault in faults}
]

_kind_of(fault) := [fault.hop.verdict, fault.hop.step, object.get(fault.hop, "reason", "")]

_mtu_hops(source, target) := [_blocked("MTU", "mtu", cloud.ref("Network", cloud.networks[excess.network_id]), excess.message, excess.fix) |
	true in {source.pod, target.pod}
	not _same_host(source, target)
	some excess in mtus.excesses
	excess.network_id in {port.network_id | some place in [source, target]; some port in nodes.ports[place.node]}
]
