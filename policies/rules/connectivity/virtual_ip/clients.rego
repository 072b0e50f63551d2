package rules.connectivity.virtual_ip

import data.lib.admit
import data.lib.cloud
import data.lib.internal.floating_ips
import data.lib.internal.needed
import data.lib.internal.siblings
import data.lib.internal.virtual_ips
import data.lib.ip
import data.lib.lists
import data.lib.reach
import data.lib.services

# A virtual IP's clients connect to the Service's own port on the node, not to a node port.
findings contains finding if {
	some key, vips in virtual_ips.of_service
	not services.by_key[key].metadata.deletionTimestamp
	some vip in vips
	some flow in virtual_ips.flows(key)
	clients := _clients(key, vip)
	closed := [id |
		some id, verdict in reach.failures(_eligible_carriers(vip), {"direction": "ingress", "peers": clients, "traffic": [flow]})
		verdict.reason in {"rules", "no-groups"}
		not _admits_some_clients(cloud.ports[id].security_groups, vip, flow)
	]
	closed != []
	wanted := [{"direction": "ingress", "traffic": flow, "range": range, "disruptive": true} | some range in clients]
	fixes := [admit.fix(id, wanted, "virtual IP traffic") | some id in closed]
	names := lists.brief({siblings.node_of[id] | some id in closed}, 3)
	finding := {
		"subject": services.ref(key),
		"key": $"{vip.address} {reach.describe(flow)}",
		"cause": "Security groups block a virtual IP's clients",
		"message": $"no rule on {names} admits {reach.describe(flow)} from {concat(", ", clients)}, so clients cannot connect to {vip.address}",
		"evidence": {"address": vip.address, "ports": closed},
		"advice": split(fixes[0].advice, "\n"),
		"actions": sort({action | some fix in fixes; some action in fix.actions}),
	}
}

_eligible_carriers(vip) := [id | some id in virtual_ips.carriers(vip); siblings.node_of[id] in _announcing]

_floating_addresses(vip) := {floating.floating_ip_address |
	some id in virtual_ips.reserving_ports(vip)
	some floating in floating_ips.by_port[id]
}

_is_public(vip) if _floating_addresses(vip) != set()

_clients(key, vip) := ranges if {
	listed := {ip.cidr(trim_space(range)) | some range in services.by_key[key].spec.loadBalancerSourceRanges}
	ranges := [range | some range in listed; ip.family(range) == ip.family(vip.address)]
	ranges != []
} else := [ip.anywhere[ip.family(vip.address)]] if {
	_is_public(vip)
} else := [ip.cidr(cloud.subnets[vip.subnet_id].cidr)]

# A rule for only some clients is a choice, not a fault.
_admits_some_clients(group_ids, vip, flow) if {
	some rule in reach.rules_matching(group_ids, "ingress", ip.anywhere[ip.family(vip.address)], flow)
	_is_for_clients(rule, vip)
} else := false

_is_for_clients(rule, vip) if {
	some address in _floating_addresses(vip)
	needed.names_clients_of(rule, address)
}

_is_for_clients(_, vip) if not _is_public(vip)
