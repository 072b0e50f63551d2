# METADATA
# title: One connection, hop by hop
# description: |
#   `trace` and the rules for the paths that a cluster needs both follow connections here, so they cannot disagree.
#   `lib.reach` and `lib.pods` judge each hop. This package puts their answers in order and into words.
# custom:
#   optional:
#   - kubernetes.services
#   - kubernetes.clusters
#   - kubernetes.machines
#   - kubernetes.openstack*
#   - kubernetes.openshift_machines
#   - openstack.loadbalancers
#   - openstack.listeners
#   - openstack.pools
#   - openstack.members
package lib.internal.paths

import data.lib.cloud
import data.lib.ip
import data.lib.lists
import data.lib.reach

# A *place* (places.rego) is one address at an end of the connection. A *hop* is one decision on the way:
#
#   {"step": "route", "verdict": "blocked", "object": {"kind": "Router", ...}, "reason": "router-down",
#    "detail": "the router is administratively down", "fix": "Enable the router.",
#    "commands": [["openstack", "router", "set", ...]], "actions": [{"verb": "router.enable", ...}]}
#
# The verdict is "pass", "blocked" or "unknown". Only a blocked hop has a reason, a fix, commands and actions.
# The detail is a whole clause, because a finding quotes it.

# Follows a connection for {"protocol", "port"}, where the protocol may be "" and the port 0. It gives
# {target, traffic, hops, reply}. The target differs from the one given after a port forwarding.
follow(asked, source, target) := object.union(_path(inner.asked, source, inner.target), {"target": inner.target}) if {
	inner := _forwarded(asked, target)
} else := object.union(_path(asked, source, target), {"target": target})

# The [source, target] to follow, from the places of two ends. IPv4 goes first, then the target's first address,
# then a sender's port on that address's subnet.
choose(sources, targets) := ends if {
	[_, ends] := min([[rank, [source, target]] |
		some i, source in sources
		some j, target in targets
		ip.family(source.address) == ip.family(target.address)
		not_near := count(_subnets_holding(source.port_id, target.address)) == 0
		rank := [ip.family(target.address), _lacks_floating_ip(source, target), j, not_near, i]
	])
}

_lacks_floating_ip(source, target) if {
	source.outside
	not _floating_ip(target)
} else := false

_path(asked, source, target) := _balanced(asked, source, target) if {
	target.balanced
} else := {
	"traffic": _some({_traffic(flow) | some flow in flows}),
	"hops": _once([hop | some flow in flows; some hop in connect(source, target, flow)]),
	"reply": _reply(source, target),
} if {
	flows := _flows(asked, target)
}

# Without a port, a Service stands for each of its own ports.
_flows(asked, target) := flows if {
	asked.port == 0
	flows := [flow | some flow in target.flows; asked.protocol in {"", reach.port_protocol_names[flow.protocol]}]
	flows != []
} else := [_flow(object.get({"": "tcp"}, asked.protocol, asked.protocol), asked.port, ip.family(target.address))]

# ICMP means a ping.
_flow(protocol, port, family) := {4: reach.traffic(1, 8, 8), 6: reach.traffic(58, 128, 128)}[family] if {
	protocol == "icmp"
} else := reach.all_ports(protocol) if {
	port == 0
} else := reach.traffic(protocol, port, port)

_traffic(flow) := $"{reach.describe(flow)}, every port" if {
	[flow.min, flow.max] == [1, 65535]
} else := reach.describe(flow)

_once(hops) := [hop | some i, hop in hops; not hop in array.slice(hops, 0, i)]

_pass(step, about, detail) := {"step": step, "verdict": "pass", "object": about, "detail": detail}

_unknown(step, about, detail) := {"step": step, "verdict": "unknown", "object": about, "detail": detail}

# The fix is a sentence, or a suggestion with commands.
_blocked(step, reason, about, detail, fix) := object.union(
	{"step": step, "verdict": "blocked", "reason": reason, "object": about, "detail": detail, "actions": []},
	_fix_fields(fix),
)

_fix_fields(fix) := {"fix": fix, "commands": []} if {
	is_string(fix)
} else := {"fix": fix.text, "commands": fix.commands}

_with_commands(hop, commands) := object.union(hop, {"commands": commands})

# A resource with admin_state_up false. `what` is its name in a sentence, `noun` in a verb, and `group` in a command.
_disabled(step, about, words) := object.union(hop, {
	"commands": [array.flatten(["openstack", split(words.group, " "), "set", "--enable", "--", about.id])],
	"actions": [{"verb": $"{words.noun}.enable", "target": about}],
}) if {
	hop := _blocked(step, $"{words.noun}-down", about, $"{words.what} is administratively down", $"Enable {words.what}.")
}

_port_ref(port_id) := cloud.ref("Port", cloud.ports[port_id])

_some(names) := lists.brief(names, 3)
