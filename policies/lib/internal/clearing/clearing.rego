# METADATA
# title: What a missing security group explains
# description: One missing group shows as many blocked connections. This package says which of them the group would clear.
# custom:
#   optional: [kubernetes.services]
package lib.internal.clearing

import data.lib.cloud
import data.lib.formats
import data.lib.internal.siblings
import data.lib.internal.tried
import data.lib.ip
import data.lib.nodes
import data.lib.reach
import data.lib.services

# The findings on the cluster's own traffic that a set of groups would clear if a port had them, as a set of `explains` entries.
traffic(port_id, group_ids) := {{"rule": rule, "subject": nodes.ref(name)} |
	some rule, _ in _flows
	some name in _cleared(rule, port_id, group_ids)
}

# The findings on a port's own traffic, and on the ports that block only the addresses of a set of ports.
# It is for a group that admits the cluster's traffic by design, and that cannot be tried because it or its members are gone.
traffic_with(port_id, port_ids) := {{"rule": rule, "subject": nodes.ref(siblings.node_of[id])} |
	some rule, _ in _flows
	some id in ({port_id} | _blocking_only(rule, port_ids))
}

_blocking_only(rule, port_ids) := {id |
	addresses := {address | some port_id in port_ids; some address in _addresses(port_id)}
	some id in ({id | some address in addresses; some id in _blocking[address]} - port_ids)
	{peer | some failure in _failures_at[$"{rule} {id}"]; some gap in failure.gaps; some peer in gap.peers} - addresses == set()
}

# Likewise for the Services whose node ports the groups admit.
node_ports(port, group_ids) := {{"rule": "connectivity/nodeport-traffic", "subject": services.ref(key)} |
	some key in _services_admitted(port, group_ids)
}

_flows := {
	"connectivity/pod-traffic": tried.pod,
	"connectivity/node-traffic": tried.node,
	"connectivity/cni-traffic": tried.cni_own,
}

# The Nodes on which the groups would clear everything that one rule finds. Where they would clear only a part,
# that rule's own repair must run.
# regal ignore:prefer-some-in-iteration
_cleared(rule, port_id, group_ids) := {siblings.node_of[id] |
	some id in _affected(port_id)
	every failure in _failures_at[$"{rule} {id}"] {
		_is_cleared(failure, id, port_id, group_ids)
	}
}

# The port itself, and the ports that block just one of its addresses.
_affected(port_id) := {port_id} | {id | some address in _addresses(port_id); some id in _blocking[address]}

_addresses(port_id) := {ip.cidr(fixed.ip_address) | some fixed in cloud.ports[port_id].fixed_ips}

_blocked_peers := [{"peer": each.gaps[0].peers[0], "port_id": each.port_id} | some each in _failed]

_blocking := {peer: ids |
	some peer in {each.peer | some each in _blocked_peers}
	ids := {each.port_id | some each in _blocked_peers; each.peer == peer}
}

_failed := [{"place": $"{rule} {id}", "port_id": id, "need": flow.need, "gaps": verdict.gaps} |
	some rule, listed in _flows
	some flow in listed
	flow.severity != "info"
	some id, verdict in flow.failures
	verdict.reason in {"rules", "no-groups"}
]

_failures_at := {place: found |
	some place in {each.place | some each in _failed}
	found := [each | some each in _failed; each.place == place]
}

_is_cleared(failure, id, port_id, group_ids) if {
	id == port_id
	reach.admits_with(group_ids, port_id, failure.need).verdict == "allowed"
}

# Another port blocks only this one's addresses, and has a rule for one of the groups as its remote.
_is_cleared(failure, id, port_id, group_ids) if {
	id != port_id
	every gap in failure.gaps {
		{peer | some peer in gap.peers} - _addresses(port_id) == set()
		_admits_members(cloud.ports[id].security_groups, object.remove(gap, ["peers"]), ip.family(gap.peers[0]), group_ids)
	}
}

_admits_members(attached, gap, family, group_ids) if {
	some rule in reach.rules_matching(attached, gap.direction, ip.anywhere[family], gap)
	rule.remote_group_id in group_ids
}

_services_admitted(port, group_ids) := {key |
	some key, service in services.handled
	some entry in service.spec.ports
	flow := reach.traffic(lower(object.get(entry, "protocol", "TCP")), entry.nodePort, entry.nodePort)
	reach.rules_matching(group_ids, "ingress", ip.anywhere[4], flow) != []
	not _has_own_group(port, service)
}

_has_own_group(port, service) if {
	some id in port.security_groups
	formats.group(cloud.groups[id]).uid == service.metadata.uid
}
