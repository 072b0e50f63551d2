# METADATA
# title: The kubelet and etcd are not open to everyone
# description: |
#   Finds a node's port whose groups admit the kubelet's or etcd's port from every source. A port without
#   port security counts only where it is on an external network, or has a floating IP or a port forwarding to that port.
#   So does an SR-IOV or bare-metal port, to which security groups may not apply.
# custom:
#   severity: warning
#   requires: [kubernetes.nodes, openstack.ports, openstack.security_groups]
#   optional: [openstack.floatingips]
#   params:
#     address_groups_enforced:
#       default: false
#       description: |
#         This OVN cloud enforces rules with a remote address group, although it is older than 2025.1, because it has the
#         backported fix. Every rule and `trace` then trust such rules.
#   why: Whoever can reach the node can try its kubelet, which runs commands in pods, or etcd, which holds every Secret.
#   fix: Replace the rule with one for the nodes' subnet or group. The plugin removes no rule, since others may need it.
package rules.connectivity.open_to_world

import data.lib.cloud
import data.lib.flows
import data.lib.internal.floating_ips
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.sources
import data.lib.suggest

skipped contains reason if some reason in pods.unmatched

skipped contains $"security group {id} cannot be read; use credentials that can read it" if {
	some id in _unreadable
}

skipped contains $"ports without port security may have floating IPs: {sources.problem("openstack.floatingips")}" if {
	sources.unknown("openstack.floatingips")
	some [_, port] in _ports
	not reach.filtered(port)
}

findings contains lifecycle.for_node(name, finding) if {
	some [name, port] in _ports
	_suspect(port)
	open := [{"service": service, "family": family, "certain": verdict.verdict == "allowed"} |
		some service in _services(name)
		some family in {ip.family(fixed.ip_address) | some fixed in port.fixed_ips}
		verdict := reach.admits(port.id, _need(service, family))
		_is_open(port, service, family, verdict)
	]
	open != []
	rules := {{"id": rule.id, "security_group_id": rule.security_group_id} |
		some entry in open
		some rule in reach.matching_rules(port.id, "ingress", _any_address[entry.family], _traffic(entry.service))
	}
	what := concat(", ", sort({$"{entry.service.name} (TCP {entry.service.port})" | some entry in open}))
	verb := {true: "admits", false: "may admit"}[true in {entry.certain | some entry in open}]
	finding := {
		"subject": nodes.ref(name),
		"key": port.id,
		"cause": "The kubelet or etcd is open to every source",
		"message": $"port {cloud.label(port)} {verb} every source to {what}",
		"evidence": {"port": port.id, "rules": rules, "open": open},
		"advice": _advice(port, sort(rules)),
	}
}

_kubelet := {"name": "the kubelet", "port": 10250}

_etcd := [{"name": "etcd", "port": 2379}, {"name": "etcd", "port": 2380}]

_services(name) := [_kubelet] if {
	flows.etcd != set()
	not name in flows.etcd
} else := array.concat([_kubelet], _etcd)

_ports := [[name, port] | some name, ports in nodes.ports; some port in ports]

_unreadable := {id |
	some id, ports in reach.members
	not cloud.groups[id]
	some port in ports
	port.id in _port_ids
}

_port_ids := {port.id | some [_, port] in _ports}

_traffic(service) := object.union(reach.traffic("tcp", service.port, service.port), {"one_way": true})

_need(service, family) := {"direction": "ingress", "peers": [ip.anywhere[family]], "traffic": [_traffic(service)]}

# A rule that admits every source admits this address too, which is cheap to ask of each group.
_any_address := {4: "0.0.0.0/32", 6: "::/128"}

_wide_groups := {id |
	some service in array.concat([_kubelet], _etcd)
	some address in _any_address
	some id in reach.groups_admitting("ingress", address, _traffic(service))
}

_wide_ports := {port.id | some id in _wide_groups; some port in reach.members[id]}

_suspect(port) if port.id in _wide_ports

_suspect(port) if _is_public(port)

_suspect(port) if floating_ips.forwardings_by_port[port.id]

_is_open(port, service, family, verdict) if {
	not reach.filtered(port)
	verdict.verdict == "allowed"
	_is_exposed(port, service, family)
} else if {
	verdict.reason == "vnic-type"
	_is_exposed(port, service, family)
} else if {
	reach.filtered(port)
	object.get(verdict, "reason", "firewall") in {"firewall", "firewall-driver", "address-group"}
}

_is_exposed(port, _, _) if _is_public(port)

_is_exposed(port, service, 4) if {
	some forwarding in floating_ips.forwardings_by_port[port.id]
	reach.within(_traffic(service), forwarding.inner)
}

_is_public(port) if floating_ips.by_port[port.id]

_is_public(port) if cloud.networks[port.network_id]["router:external"]

_advice(port, rules) := "The port has no port security. Filter on the host, or take its public address or port forwarding away." if {
	not reach.filtered(port)
} else := suggest.commands(sentence, [["openstack", "security", "group", "rule", "delete", "--", rule.id] | some rule in rules]) if {
	rules != []
	groups := concat(", ", {cloud.label(cloud.groups[rule.security_group_id]) | some rule in rules})
	sentence := $"In group {groups}, add rules that admit only the nodes. Then delete what admits every source:"
} else := "Security groups may not apply to an SR-IOV or bare-metal port. Filter on the host, or take its public address away." if {
	reach.may_bypass_firewall(port)
} else := concat(" ", [
	"Use rules with a protocol and an address range. OVN before 2025.1 may ignore a rule's address group,",
	"OVS counts the 0.0.0.0/0 pair of a remote group's member, and iptables reads protocol 0 as every protocol.",
])
