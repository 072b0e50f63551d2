package lib.internal.paths

import data.lib.admit
import data.lib.cloud
import data.lib.ip
import data.lib.pods
import data.lib.reach
import data.lib.routing
import data.lib.symptom

# A pod's address changes, so a fix is for its node's whole range.
_range(place) := range if {
	place.pod
	range := min({range | some range in pods.ranges[place.node]; ip.covers(range, place.address)})
} else := ip.cidr(place.address)

_who(range) := "the internet" if {
	range in ip.anywhere
} else := trim_suffix(range, $"/{ip.address_length[ip.family(range)]}")

# Port security: whether the port may use the address. The step is "sender" or "receiver".
_security(step, place) := _unknown(step, _port_ref(place.port_id), detail) if {
	reach.may_use(place.port_id, place.address).by == "vnic-type"
	detail := $"no address pair covers {place.address}, but port security may not apply to an SR-IOV or bare-metal port"
} else := _pass(step, _port_ref(place.port_id), _allowance(use, place.address)) if {
	use := reach.may_use(place.port_id, place.address)
} else := _pass(step, _port_ref(place.port_id), "OVS checks only the MAC address of a packet that a port receives") if {
	step == "receiver"
	reach.receives_any_address
} else := _unknown(step, _port_ref(place.port_id), doubt) if {
	doubt := reach.use_doubt(place.port_id, place.address)
} else := _with_commands(hop, [["openstack", "port", "set", ["--allowed-address", $"ip-address={pair}"], "--", place.port_id]]) if {
	pair := routing.pair_for(_range(place))
	detail := $"no address pair covers {_who(place.address)}"
	hop := _blocked(step, "no-pair", _port_ref(place.port_id), detail, $"Add the address pair {pair}.")
}

_allowance(use, address) := $"address pair {use.pairs[0].ip_address} covers {_who(address)}" if {
	use.by == "pair"
} else := $"{address} is its own address" if {
	use.by == "fixed-ip"
} else := "this cloud has no address pairs, so the port is taken to allow any address" if {
	use.by == "no-address-pairs"
} else := "port security is off"

_stopped_server(port_id) := [hop |
	server := cloud.servers[cloud.ports[port_id].device_id]
	server.status in symptom.off_states
	hop := _blocked("server", "server-stopped", cloud.ref("Server", server), $"the server is {server.status}", "Start the server.")
]

_private_vlan(source, target) := [_blocked("private VLAN", "private-vlan", _network_ref(source), detail, fix) |
	[one, other] := [cloud.ports[source.port_id], cloud.ports[target.port_id]]
	reach.separated(one, other)
	detail := $"a private VLAN separates port {cloud.label(one)} ({one.pvlan_type}) from port {cloud.label(other)} ({other.pvlan_type})"
	fix := "Put the ports in one community (pvlan_community), or set their pvlan_type to promiscuous."
]

_need(direction, peer, flow) := {"direction": direction, "peers": [ip.cidr(peer.address)], "traffic": [flow]}

_side := {"ingress": "from", "egress": "to"}

# The hop of a port's security groups, for a flow from ("ingress") or to ("egress") a peer's place.
filter(direction, port_id, peer, flow) := _judged(port_id, need, peer, reach.admits(port_id, need)) if {
	need := _need(direction, peer, flow)
}

_judged(port_id, need, peer, verdict) := _admitted(port_id, need, peer) if {
	verdict.verdict == "allowed"
} else := _unknown(need.direction, _port_ref(port_id), verdict.detail) if {
	verdict.verdict == "unknown"
} else := _disabled(need.direction, _port_ref(port_id), {"what": "the port", "noun": "port", "group": "port"}) if {
	verdict.reason == "port-down"
} else := _refused(port_id, need, peer, verdict.gaps)

_admitted(port_id, need, peer) := _pass(need.direction, _port_ref(port_id), "port security is off, so no rules apply") if {
	not reach.filtered(cloud.ports[port_id])
} else := _pass(need.direction, about, detail) if {
	rules := _deciding(reach.matching_rules(port_id, need.direction, peer.address, need.traffic[0]), peer, need.traffic[0])
	rules != []
	about := _group_or_port({rule.security_group_id | some rule in rules}, port_id)
	detail := $"admits {_some({_rule_text(rule) | some rule in rules})}"
} else := _pass(need.direction, _port_ref(port_id), "no security groups apply to the port")

# One rule that admits it all says more than every rule that admits a part.
_deciding(rules, peer, flow) := [rule] if {
	rule := [rule |
		some rule in rules
		_remote(rule) in ({"anywhere"} | {_remote(rule) | ip.covers(_remote(rule), peer.address)})
		_spans(object.get(rule, "port_range_min", null), object.get(rule, "port_range_max", null), flow)
	][0]
} else := rules

_spans(null, _, _)

_spans(low, high, flow) if {
	is_number(low)
	low <= flow.min
	high >= flow.max
}

_group_or_port(group_ids, port_id) := cloud.ref("SecurityGroup", cloud.groups[min(group_ids)]) if {
	count(group_ids) == 1
} else := _port_ref(port_id)

_rule_text(rule) := $"{_rule_traffic(rule)} {_side[rule.direction]} {_remote(rule)}"

_rule_traffic(rule) := "all traffic" if {
	object.get(rule, "protocol", null) == null
} else := reach.describe(reach.traffic(rule.protocol, rule.port_range_min, rule.port_range_max)) if {
	is_number(rule.port_range_min)
} else := reach.describe(reach.all_ports(rule.protocol))

_remote(rule) := rule.remote_ip_prefix if {
	is_string(rule.remote_ip_prefix)
} else := $"group {cloud.label(object.get(cloud.groups, rule.remote_group_id, {"id": rule.remote_group_id}))}" if {
	is_string(rule.remote_group_id)
} else := $"address group {rule.remote_address_group_id}" if {
	is_string(rule.remote_address_group_id)
} else := "anywhere"

# The hop also has "admitted_instead", the rules that admit this traffic for other peers. They usually show the mistake.
_refused(port_id, need, peer, gaps) := object.union_n([
	_blocked(need.direction, "rules", _port_ref(port_id), detail, ""),
	_rule_fix(port_id, wanted),
	{"admitted_instead": instead},
]) if {
	wanted := _wanted(gaps, peer)
	group_ids := cloud.ports[port_id].security_groups
	instead := _admitted_instead(group_ids, gaps, peer)
	detail := $"no rule admits {_wanted_text(wanted, ip.cidr(peer.address))}{_instead_text(group_ids, instead)}"
}

_wanted(gaps, peer) := [{"direction": gap.direction, "traffic": object.filter(gap, ["protocol", "min", "max"]), "range": _range(peer)} |
	some gap in gaps
]

_admitted_instead(group_ids, gaps, peer) := reach.rules_matching(group_ids, gaps[0].direction, everyone, gaps[0]) if {
	everyone := ip.anywhere[ip.family(peer.address)]
}

_wanted_text(wanted, range) := concat(", ", [$"{reach.describe(each.traffic)} {_side[each.direction]} {_who(range)}" |
	some each in wanted
])

_instead_text(group_ids, rules) := $", only {_side[rules[0].direction]} {_some({_remote(rule) | some rule in rules})}" if {
	rules != []
} else := ": the port has no security group" if {
	group_ids == []
} else := ""

_rule_fix(port_id, wanted) := _rule_in(admit.group_for_rule(port_id), wanted) if {
	admit.group_for_rule(port_id)
} else := {"fix": lines[0], "spec": array.slice(lines, 1, count(lines))} if {
	_node_of(port_id) != ""
	lines := split(admit.fix(port_id, wanted, "").advice, "\n")
} else := {"fix": $"Admit {_wanted_text(wanted, wanted[0].range)} in a security group of the port."}

_rule_in(group_id, wanted) := {
	"fix": $"Admit {_wanted_text(wanted, wanted[0].range)} in group {cloud.label(cloud.groups[group_id])}.",
	"commands": [_rule_command(each, group_id) | some each in wanted],
}

_rule_command(wanted, group_id) := array.flatten([
	["openstack", "security", "group", "rule", "create"],
	{"ingress": "--ingress", "egress": "--egress"}[wanted.direction],
	[["--ethertype", $"IPv{ip.family(wanted.range)}"]],
	[["--protocol", object.get(reach.port_protocol_names, wanted.traffic.protocol, wanted.traffic.protocol)]],
	[["--dst-port", $"{wanted.traffic.min}:{wanted.traffic.max}"] | reach.port_protocol_names[wanted.traffic.protocol]],
	[["--remote-ip", wanted.range], "--", group_id],
])
