# METADATA
# title: What Neutron lets through
# description: |
#   The one model of security groups, address pairs and routes. A new connection must pass the sender's
#   port security and egress rules, a route, and the receiver's ingress rules and port security.
#
#   A *need* is what one port must let through, in one family: {"direction": "ingress" or "egress",
#   "peers": an array of remote ranges as `ip.cidr` spells them, "traffic": an array of `traffic` values}.
#   Its optional "own" maps a port's ID to the array of peers that are that port's own node and do not count.
#
#   A *verdict* has "verdict": "allowed", "blocked" or "unknown". Unless allowed, it has a "reason" ("rules",
#   "no-groups" or "port-down"; for unknown "firewall", "firewall-driver", "address-group", "vnic-type" or
#   "unreadable-group"), a phrase in "detail", and "gaps": a sample of what does not pass, each
#   {direction, protocol, min, max, peers}.
# custom:
#   optional: [openstack.address_groups, openstack.network_extensions]
package lib.reach

import data.lib.cloud
import data.lib.ip

# An example. The port has one group, whose one rule admits TCP 1-79 from 10.0.1.0/24. Then
#
#   admits(port.id, {"direction": "ingress", "peers": ["10.0.1.12/32"], "traffic": [traffic("tcp", 22, 80)]})
#
# gives
#
#   {"verdict": "blocked", "reason": "rules", "detail": "no rule admits it",
#    "gaps": [{"direction": "ingress", "protocol": 6, "min": 80, "max": 80, "peers": ["10.0.1.12/32"]}]}
#
# To change what a security group means, read these files:
#
#   protocols.rego  protocol names, and traffic
#   rules.rego      what one rule admits
#   firewall.rego   where Neutron's firewall drivers differ
#   verdict.rego    how the gaps between the rules become a verdict
#
# classes.rego and gaps.rego only make this fast for thousands of ports. They must give the same answer as
# trying every packet against every rule, which oracle_test.rego does.

# METADATA
# description: The verdict of a port's security groups on a need. Ports with like groups share the work.
admits(port_id, need) := _port_verdict(_classes[port_id], port_id, need, _no_group)

# METADATA
# description: The verdicts that are not "allowed", by port ID. For many ports it is much quicker than `admits`.
failures(port_ids, need) := {id: verdict |
	some shared, ids in _by_shared_class(port_ids)
	_verdict(shared, need, _no_group) != _allowed
	some id in ids
	verdict := admits(id, need)
	verdict != _allowed
}

# METADATA
# description: The verdict of `admits` as if a group were on no port, so that rules that name it match nothing.
admits_without(group_id, port_id, need) := _port_verdict(class, port_id, need, group_id) if {
	port := cloud.ports[port_id]
	class := _class(_state(port), [id | some id in port.security_groups; id != group_id])
}

# METADATA
# description: The verdict of `admits` as if the port also had a set of groups that other ports have.
admits_with(group_ids, port_id, need) := _port_verdict(class, port_id, need, _no_group) if {
	port := cloud.ports[port_id]
	class := _class(_state(port), sort({id | some id in port.security_groups} | group_ids))
}

# METADATA
# description: The verdict of an array of groups, for a port that cannot be seen, such as an amphora's.
groups_admit(group_ids, need) := _verdict(_class("rules", group_ids), need, _no_group)

# METADATA
# description: |
#   The rules of a port, as Neutron gives them, that surely admit some of the traffic for some of a range.
#   For one address and one port, they are the rules that decide.
matching_rules(port_id, direction, range, flow) := rules_matching(group_ids, direction, range, flow) if {
	group_ids := object.get(cloud.ports[port_id], "security_groups", [])
}

# METADATA
# description: As `matching_rules`, for some groups.
rules_matching(group_ids, direction, range, flow) := [rule | some id in group_ids; some rule in _matching_in(id, direction, range, flow)]

_matching_in(group_id, direction, range, flow) := [rule |
	some rule in cloud.groups[group_id].security_group_rules
	normal := _normal(rule)
	normal.direction == direction
	normal.family == ip.family(range)
	_carries(normal, flow.protocol, _sure_traits)
	normal.min <= flow.max
	normal.max >= flow.min
	_touches(_remote_ranges(normal.remote, normal.family, _sure_traits), [ip.cidr(range)])
]

# METADATA
# description: The IDs of the groups that may admit some of the traffic for some of a range.
groups_admitting(direction, range, flow) := {id |
	question := object.union(flow, {"direction": direction, "traits": _possible_traits, "removed_group": _no_group})
	gaps := [object.union(flow, {"peers": [range]})]
	keys := {key | some key, _ in _rules_by_key; _narrows([key], question, gaps)}
	keys != set()
	some id, parts in _parts
	some part in parts
	part.key in keys
}

# METADATA
# description: The array of ports in each group that has any, by the group's ID.
members := {id: ports |
	some id in {group | some port in input.openstack.ports; some group in port.security_groups}
	ports := [port | some port in input.openstack.ports; port.security_groups[_] == id]
}

# METADATA
# description: The port has port security, so its groups and pairs apply. A cloud without that extension filters every port.
filtered(port) if object.get(port, "port_security_enabled", true) != false

# METADATA
# description: The port's groups track connections, so that replies need no rule.
stateful(port) if {id | some id in port.security_groups} & _stateless_groups == set()

# METADATA
# description: |
#   The port's traffic may bypass Neutron's firewall, as with SR-IOV or bare metal. Hardware offload has the same
#   vnic_type as SR-IOV and does filter, and only an administrator can see which of the two a port is.
may_bypass_firewall(port) if {
	port["binding:vnic_type"] in {"direct", "direct-physical", "macvtap", "baremetal", "accelerator-direct"}
	not port["binding:vif_details"].port_filter == true
}

# METADATA
# description: A private VLAN keeps two ports of one network apart, whatever their security groups admit.
separated(one, other) if {
	{one.pvlan_type, other.pvlan_type} - {"isolated", "community"} == set()
	one.network_id == other.network_id
	not cloud.networks[one.network_id].pvlan == false
	not _same_community(one, other)
}

_same_community(one, other) if {
	{one.pvlan_type, other.pvlan_type} == {"community"}
	one.pvlan_community == other.pvlan_community
}

_stateless_groups := {id | some id, group in cloud.groups; group.stateful == false}

# Stands where a group's ID would name a group to leave out.
_no_group := ""
