# METADATA
# title: Every lb-sg- group of ours has its Service
# description: >-
#   Finds an lb-sg- group whose Service is gone, and that its ports or rules show to be ours. A group on any port
#   that is not one of our nodes' is foreign.
# custom:
#   severity: warning
#   requires: [kubernetes.services, openstack.security_groups]
#   cleanup: also
#   why: >-
#     It keeps a node port open for whichever Service gets that port next, and uses up the quota of groups and
#     rules.
#   fix: >-
#     Take it off the nodes' ports and delete it (delete).
package rules.leftovers.security_group

import data.lib.cloud
import data.lib.formats
import data.lib.internal.leftovers
import data.lib.internal.peers
import data.lib.internal.teardown
import data.lib.ip
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.members
import data.lib.ownership
import data.lib.settings

findings contains finding if {
	count(_peer_problems) == 0
	some id in _abandoned
	proof := _proof(id)
	group := cloud.ref("SecurityGroup", cloud.groups[id])
	ports := members.group_ports[id]

	finding := {
		"subject": group,
		"cause": "The Service of an lb-sg- group is gone",
		"message": $"its Service is gone, and {proof}",
		"evidence": {"service": members.groups[id].key, "service_uid": members.groups[id].uid, "for": proof, "ports": ports},
		"advice": "Delete the security group. The cloud controller does not delete it any more.",
		"actions": array.concat(
			[{"verb": "port.remove-security-group", "target": cloud.ref("Port", cloud.ports[port]), "params": {"id": id}} |
				some port in ports
			],
			[{"verb": "security-group.delete", "target": group}],
		),
	}
}

# No network waits for a group, so a doubt about one does not leave a cleanup unproven.
findings contains finding if {
	teardown.active
	some id in _doubtful

	finding := {
		"subject": cloud.ref("SecurityGroup", cloud.groups[id]),
		"severity": "info",
		"cause": "An unused lb-sg- group may be the cluster's",
		"message": "it is on no port, and only its description says that it is this cluster's",
		"evidence": {"description": cloud.groups[id].description, "ranges": _prefixes(id)},
		"advice": $"If it is this cluster's, run cleanup with --claim {id}.",
	}
}

skipped contains $"security group {name} is unused, and only its name links it to this cluster; to delete it, pass --claim {id}" if {
	not teardown.active
	some id in _doubtful
	name := cloud.groups[id].name
}

skipped contains "an unused lb-sg- group seems to be ours, but our cluster name is not known; pass --cluster-name" if {
	not ownership.cluster_name
	some id in _abandoned
	not _proof(id)
	count(_prefixes(id) & _our_ranges) > 0
}

skipped contains $"a peer may have the Service of an lb-sg- group, but {problem}" if {
	some problem in _peer_problems
	some id in _abandoned
	_proof(id)
}

_peer_problems := peers.problems("kubernetes.services")

_our_ports := leftovers.ports | {id | some id, server in members.port_server; server in ownership.servers}

_abandoned := {id |
	some id, group in members.groups
	not group.uid in leftovers.service_uids
	count(members.group_ports[id] - _our_ports) == 0
	not lifecycle.recent(cloud.groups[id].created_at)
	not _named_otherwise(id)
}

_doubtful := {id | some id in _abandoned; _bears_our_name(id); not _proof(id); not _points_elsewhere(id)}

_bears_our_name(id) if members.groups[id].cluster == ownership.cluster_name

# On our own nodes it is ours under any name: a renamed controller leaves descriptions as they were.
_named_otherwise(id) if {
	members.groups[id].cluster != ownership.cluster_name
	count(members.group_servers[id]) == 0
}

_proof(id) := "it is on our nodes' ports and no others" if {
	count(members.group_ports[id]) > 0
} else := "its rules name the member ports of our load balancer" if {
	_bears_our_name(id)
	not _serves(id, "others")
	_serves(id, "ours")
} else := $"its rules name our subnet {min(ranges)}" if {
	_bears_our_name(id)
	not _serves(id, "others")
	ranges := _prefixes(id) & _sure_ranges
	count(ranges) > 0
} else := "you claimed it with --claim" if {
	id in settings.claims
	_bears_our_name(id)
}

_prefixes(id) := {ip.cidr(rule.remote_ip_prefix) | some rule in cloud.groups[id].security_group_rules}

_points_elsewhere(id) if _serves(id, "others")

_points_elsewhere(id) if {
	count(_our_ranges) > 0
	count(_prefixes(id) & _our_ranges) == 0
	count(_prefixes(id) - {"0.0.0.0/0", "::/0"}) > 0
}

# Where port security is off, a live cluster's group is on no port. Its load balancer still shows it.
_serves(id, whose) if {
	parsed := members.groups[id]
	some lb in _carrying[$"{parsed.cluster} {parsed.key}"]
	_whose(lb) == whose
	some pool in loadbalancers.pools[lb]
	some member in loadbalancers.members[pool.id]
	some rule in cloud.groups[id].security_group_rules
	rule.port_range_min == member.protocol_port
}

_whose(lb) := "ours" if {
	ownership.verdict[lb] == "ours"
} else := "others"

_carried := [[concat(" ", [parsed.cluster, parsed.key]), id] |
	some id, lb in loadbalancers.by_id
	some parsed in ({formats.name(tag) | some tag in lb.tags} | {one | one := loadbalancers.origin[id]})
]

_carrying := {service: ids |
	some [service, _] in _carried
	ids := {entry[1] | some entry in _carried; entry[0] == service}
}

_our_ranges := {ip.cidr(subnet.cidr) | some subnet in cloud.subnets; subnet.network_id in ownership.networks}

# A range says nothing where another cluster of the same name may have had it too, on our network or on another.
_sure_ranges := _our_ranges - {ip.cidr(subnet.cidr) |
	some subnet in cloud.subnets
	_open_to_others(subnet.network_id)
}

_open_to_others(network) if not network in ownership.networks

_open_to_others(network) if {
	some id in ownership.named
	count((members.live[id] & members.residents[network]) - ownership.servers) > 0
}
