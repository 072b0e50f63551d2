# METADATA
# title: Load balancers can reach their members
# description: >-
#   Finds a Service whose load balancer cannot reach the node port or the health-check port of its members. With
#   the ovn provider the source is the client.
# custom:
#   severity: error
#   shown_in: [nodes, networks, routers, loadbalancers]
#   requires: [kubernetes.services, openstack.loadbalancers]
#   why: >-
#     Connections to the Service time out, or its members are marked down, although its pods are healthy.
#   fix: >-
#     Attach the Service's lb-sg- group (safe), or have the controller sync it (disruptive). With no such group, add
#     rules in a group of our own; opening to clients is disruptive.
package rules.connectivity.nodeport_traffic

import data.lib.admit
import data.lib.cloud
import data.lib.controller
import data.lib.internal.occupants
import data.lib.internal.pool_members
import data.lib.internal.service_groups
import data.lib.internal.sync
import data.lib.ip
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.nodes
import data.lib.ownership
import data.lib.pods
import data.lib.reach
import data.lib.requests
import data.lib.services
import data.lib.suggest

findings contains loadbalancers.once_settled(id, _finding(key, blocked)) if {
	some key, failures in _failures
	blocked := [failure | some failure in failures; failure.verdict.verdict == "blocked"]
	blocked != []
	id := loadbalancers.of_service[key]
}

_finding(key, blocked) := object.union(_fix(key, blocked), {
	"subject": services.ref(key),
	"cause": "The load balancer cannot reach its members",
	"message": $"{first.source} cannot reach {reach.describe(first.flow)} on {occupants.label(servers)}",
	"evidence": {"load_balancer": loadbalancers.ref(loadbalancers.of_service[key]), "blocked": evidence},
}) if {
	first := blocked[0].check
	servers := {occupants.port_server[failure.port] | some failure in blocked; failure.check == first}
	evidence := [
	{"port_id": failure.port, "traffic": reach.describe(failure.check.flow), "from": failure.check.from, "reason": failure.verdict.detail} |
		some failure in blocked
	]
}

skipped contains $"the node port of Service {key} cannot be judged: {failure.verdict.detail}" if {
	some key, failures in _failures
	some failure in failures
	failure.verdict.verdict == "unknown"
}

skipped contains $"the node port of Service {key} cannot be judged: subnet {subnet_id} cannot be read; use credentials that can" if {
	some key, id in loadbalancers.of_service
	some backend in loadbalancers.backends[key]
	some kind, _ in pool_members.addresses_by_kind[backend.pool.id]
	subnet_id := _member_subnet(loadbalancers.by_id[id], kind.subnet_id)
	not cloud.subnets[subnet_id]
}

skipped contains reason if {
	count(loadbalancers.of_service) > 0
	some reason in pods.unmatched
}

_failures := {key: failures |
	some key, _ in loadbalancers.of_service
	not services.handled[key].metadata.deletionTimestamp

	# The controller opens the node ports last. Until then loadbalancers/no-address speaks for the Service.
	not key in services.unfinished
	failures := [{"check": probe.check, "port": port, "verdict": verdict} |
		some probe in _probes(key)
		some port, verdict in reach.failures(probe.ports - _covered(key, probe.check), _need(probe.check))
	]
}

# What has to pass for a Service, and on which ports.
_probes(key) := [{"check": check, "ports": ports} |
	some backend in loadbalancers.backends[key]
	some kind, addresses in pool_members.addresses_by_kind[backend.pool.id]
	ports := _node_ports(kind.subnet_id, addresses)
	some check in _checks(key, backend, kind.subnet_id, kind.protocol_port, kind.monitor_port)
]

_need(check) := {"direction": "ingress", "peers": check.from, "traffic": [check.flow]}

_node_ports(subnet, addresses) := {_node_port(subnet, address) | some address in addresses}

_node_port(subnet, address) := min({port.id |
	some server in occupants.servers_at(subnet, address)
	some name in occupants.server_nodes[server]
	not lifecycle.node_transition[name]
	some port in nodes.ports[name]
	some fixed in port.fixed_ips
	fixed.ip_address == ip.address(address)
})

_checks(key, backend, subnet_id, number, monitor_port) := {check | some check in checks; check.from != []} if {
	lb := loadbalancers.by_id[loadbalancers.of_service[key]]
	subnet := cloud.subnets[_member_subnet(lb, subnet_id)]
	flow := reach.traffic(lower(object.get(backend.port, "protocol", "TCP")), number, number)
	own := {"source": "its load balancer", "from": loadbalancers.own_ranges(lb, subnet), "admit": [ip.cidr(subnet.cidr)]}
	checks := {object.union(_client(services.handled[key], lb, subnet, own), {"flow": flow})} | {
	object.union(own, {"source": "its health monitor", "flow": _probe(flow, monitor_port)}) |
		is_string(backend.pool.healthmonitor_id)
		true in {is_number(monitor_port), lb.provider == "ovn"}
	}
}

_member_subnet(lb, subnet_id) := [id | some id in [subnet_id, lb.vip_subnet_id]; is_string(id)][0]

_probe(_, port) := reach.traffic("tcp", port, port) if is_number(port)

_probe(flow, null) := flow

_client(service, lb, subnet, own) := {"source": $"clients in {concat(", ", ranges)}", "from": ranges, "admit": ranges, "clients": true} if {
	lb.provider == "ovn"
	ranges := sort({ip.cidr(range) | some range in _clients(service, lb, subnet); ip.family(range) == subnet.ip_version})
} else := own

_clients(service, lb, subnet) := ranges if {
	ranges := requests.source_ranges(service)
	ranges != []
} else := [cloud.subnets[lb.vip_subnet_id].cidr] if {
	controller.is_internal(service)
} else := [ip.anywhere[subnet.ip_version]]

_groups := {uid: min(ids) |
	some uid in {group.uid | some group in service_groups.by_id}
	ids := {id | some id, group in service_groups.by_id; group.uid == uid}
}

_group(key) := _groups[services.handled[key].metadata.uid]

# Most ports are settled by the Service's own group, and need no closer look.
_covered(key, check) := _passing(_group(key)) if {
	_group_admits(_group(key), check)
} else := set()

_passing(group) := service_groups.ports[group] if {
	_down == set()
} else := service_groups.ports[group] - _down

_down := {port.id | some attached in nodes.ports; some port in attached; port.admin_state_up == false}

_group_admits(id, check) if {
	admitted := [ip.cidr(_range(rule)) |
		some rule in cloud.groups[id].security_group_rules
		rule.direction == "ingress"
		reach.traffic(rule.protocol, rule.port_range_min, rule.port_range_max) == check.flow
	]
	every range in check.from {
		some outer in admitted
		ip.covers(outer, range)
	}
}

_range(rule) := rule.remote_ip_prefix if {
	is_string(rule.remote_ip_prefix)
} else := ip.anywhere[{"IPv4": 4, "IPv6": 6}[rule.ethertype]] if {
	not is_string(rule.remote_group_id)
}

_fix(key, blocked) := {"advice": "Another cluster also uses this load balancer. See loadbalancers/contested first."} if {
	ownership.verdict[loadbalancers.of_service[key]] == "contested"
} else := {
	"advice": suggest.command("Enable the port:", ["openstack", "port", "set", "--enable", "--", down[0]]),
	"caused_by": [{"rule": "nodes/port-down", "subject": nodes.ref(name)} |
		some port in array.slice(down, 0, 10)
		some name in occupants.server_nodes[occupants.port_server[port]]
	],
} if {
	down := [failure.port | some failure in blocked; failure.verdict.reason == "port-down"]
	down != []
} else := {"advice": "Attach the Service's lb-sg- group to the nodes that lack it.", "actions": actions} if {
	not requests.groups_unmanaged
	actions := _attachments(_group(key), blocked)
} else := {
	"advice": "Have the cloud controller sync the Service, which restores its lb-sg- group.",
	"actions": [{"verb": "service.request-sync", "target": services.ref(key)}],
	"caused_by": sync.obstacles(key),
} if {
	_managed(key)
	not _only_ovn_monitor(key, blocked)
} else := {"advice": split(fixes[0].advice, "\n"), "actions": actions} if {
	fixes := _admissions(blocked)
	actions := sort({action | some fix in fixes; some action in fix.actions})
}

_attachments(group, blocked) := actions if {
	{failure.check | some failure in blocked; not _group_admits(group, failure.check)} == set()
	ports := {cloud.ports[failure.port] | some failure in blocked}
	{port.id | some port in ports; not reach.stateful(port)} == set()
	actions := [action |
		some port in ports
		action := {
			"verb": "port.add-security-group", "target": cloud.ref("Port", port), "params": {"id": group},
			"needs": ["disruptive" | port.security_groups == []],
		}
	]
}

_admissions(blocked) := [admit.fix(port, sort(wanted), "load balancer traffic") |
	some port in {failure.port | some failure in blocked}
	wanted := {_wanted(failure.check, range) |
		some failure in blocked
		failure.port == port
		some range in failure.check.admit
	}
]

# While manage-security-groups is false, a sync deletes the group.
_managed(key) if {
	_group(key)
	not requests.groups_unmanaged
}

_managed(_) if requests.groups_managed

# The controller writes no rule for the ovn provider's probes of a node port.
_only_ovn_monitor(key, blocked) if {
	loadbalancers.by_id[loadbalancers.of_service[key]].provider == "ovn"
	{failure.check.source | some failure in blocked} == {"its health monitor"}
}

_wanted(check, range) := {
	"direction": "ingress", "traffic": check.flow, "range": range,
	"disruptive": object.get(check, "clients", false),
}
