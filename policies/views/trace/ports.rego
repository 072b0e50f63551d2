package views.trace

import data.lib.admit
import data.lib.cloud
import data.lib.ip
import data.lib.machines
import data.lib.pods
import data.lib.reach
import data.lib.routing

_port_ref(port_id) := cloud.ref("Port", cloud.ports[port_id])

# A pod's address changes, so a fix is for its node's whole range.
_range(place) := range if {
	place.pod
	range := min({range | some range in pods.ranges[place.node]; ip.covers(range, place.address)})
} else := ip.cidr(place.address)

_who(range) := "the internet" if {
	range in ip.anywhere
} else := trim_suffix(range, $"/{ip.address_length[ip.family(range)]}")

_security(step, place) := _pass(step, _port_ref(place.port_id), _allowance(use, place.address)) if {
	use := reach.may_use(place.port_id, place.address)
} else := _blocked(
	step, _port_ref(place.port_id), $"no address pair covers {_who(place.address)}",
	$"Add the address pair {pair}.",
	[$"openstack port set --allowed-address ip-address={pair} {place.port_id}"],
) if {
	pair := routing.pair_for(_range(place))
}

_allowance(use, address) := $"address pair {use.pairs[0].ip_address} covers {_who(address)}" if {
	use.by == "pair"
} else := $"{address} is its own address" if {
	use.by == "fixed-ip"
} else := "port security is off"

_need(direction, peer, flow) := {"direction": direction, "peers": [ip.cidr(peer.address)], "traffic": [flow]}

_side := {"ingress": "from", "egress": "to"}

_filter(direction, port_id, peer, flow) := _admitted(direction, port_id, peer, flow) if {
	reach.admits(port_id, _need(direction, peer, flow)).verdict == "allowed"
} else := _refused(direction, port_id, peer, reach.admits(port_id, _need(direction, peer, flow)))

_admitted(direction, port_id, peer, flow) := _pass(direction, about, detail) if {
	reach.filtered(cloud.ports[port_id])
	rules := _deciding(reach.matching_rules(port_id, direction, peer.address, flow), peer, flow)
	about := _holder_of({rule.security_group_id | some rule in rules}, port_id)
	detail := $"admits {_some({_rule_text(rule) | some rule in rules})}"
} else := _pass(direction, _port_ref(port_id), "port security is off, so no rules apply")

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

_holder_of(group_ids, port_id) := cloud.ref("SecurityGroup", cloud.groups[min(group_ids)]) if {
	count(group_ids) == 1
} else := _port_ref(port_id)

_stopped_server(port_id) := [hop |
	server := cloud.servers[cloud.ports[port_id].device_id]
	server.status in {"SHUTOFF", "PAUSED", "SUSPENDED", "SHELVED", "SHELVED_OFFLOADED"}
	hop := _blocked("server", cloud.ref("Server", server), $"it is {server.status}", "Start it.", [])
]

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

_refused(direction, port_id, peer, verdict) := _unknown(direction, _port_ref(port_id), verdict.detail) if {
	verdict.verdict == "unknown"
} else := _blocked(direction, _port_ref(port_id), verdict.detail, "Enable the port.", [$"openstack port set --enable {port_id}"]) if {
	verdict.reason == "port-down"
} else := object.union(_blocked(direction, _port_ref(port_id), detail, "", []), _rule_fix(port_id, wanted)) if {
	wanted := [{"direction": gap.direction, "traffic": object.filter(gap, ["protocol", "min", "max"]), "range": _range(peer)} |
		some gap in verdict.gaps
	]
	detail := $"no rule admits {_wanted_text(wanted, ip.cidr(peer.address))}{_instead(port_id, verdict.gaps[0], peer)}"
}

_wanted_text(wanted, range) := concat(", ", [$"{reach.describe(entry.traffic)} {_side[entry.direction]} {_who(range)}" |
	some entry in wanted
])

# What the port admits for other peers usually shows the mistake.
_instead(port_id, gap, peer) := $", only {_side[gap.direction]} {_some(remotes)}" if {
	remotes := {_remote(rule) |
		some rule in reach.matching_rules(port_id, gap.direction, ip.anywhere[ip.family(peer.address)], gap)
	}
	count(remotes) > 0
} else := ": the port has no security group" if {
	cloud.ports[port_id].security_groups == []
} else := ""

# Controllers take foreign rules out of their groups.
_rule_fix(port_id, wanted) := {"fix": advice, "commands": [_rule_command(entry, id) | some entry in wanted]} if {
	id := [id |
		some id in cloud.ports[port_id].security_groups
		not id in machines.managed_groups
		not strings.any_prefix_match(cloud.groups[id].name, ["lb-sg-", "k8s-cluster-"])
	][0]
	advice := $"Admit {_wanted_text(wanted, wanted[0].range)} in group {cloud.label(cloud.groups[id])}."
} else := {"fix": lines[0], "spec": array.slice(lines, 1, count(lines))} if {
	lines := split(admit.fix(port_id, wanted, "").advice, "\n")
}

_rule_command(entry, group_id) := concat(" ", array.flatten([
	$"openstack security group rule create --{entry.direction} --ethertype IPv{ip.family(entry.range)}",
	$"--protocol {object.get({6: "tcp", 17: "udp", 132: "sctp"}, entry.traffic.protocol, entry.traffic.protocol)}",
	[$"--dst-port {entry.traffic.min}:{entry.traffic.max}" | entry.traffic.protocol in {6, 17, 132}],
	$"--remote-ip {entry.range} {group_id}",
]))
