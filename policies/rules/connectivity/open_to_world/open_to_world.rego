# METADATA
# title: The kubelet and etcd are not open to everyone
# description: |
#   Finds a node's port whose groups admit the kubelet's or etcd's port from every source. A port without
#   port security counts only where it has a floating IP or is on an external network.
# custom:
#   severity: warning
#   requires: [kubernetes.nodes, openstack.ports, openstack.security_groups]
#   optional: [openstack.floatingips]
#   why: Whoever can reach the node can try its kubelet, which runs commands in pods, or etcd, which holds every Secret.
#   fix: Replace the rule with one for the nodes' subnet or group. The plugin removes no rule, since others may need it.
package rules.connectivity.open_to_world

import data.lib.cloud
import data.lib.flows
import data.lib.ip
import data.lib.lifecycle
import data.lib.nodes
import data.lib.pods
import data.lib.reach
import data.lib.sources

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
		object.get(verdict, "reason", "firewall") in {"firewall", "address-group"}
	]
	open != []
	rules := {{"id": rule.id, "security_group_id": rule.security_group_id} |
		some entry in open
		some rule in reach.matching_rules(port.id, "ingress", _stranger[entry.family], _traffic(entry.service))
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

# Rules that admit everyone admit these addresses too, which is cheap to ask of each group.
_stranger := {4: "0.0.0.0/32", 6: "::/128"}

_wide_groups := {id |
	some service in array.concat([_kubelet], _etcd)
	some address in _stranger
	some id in reach.groups_admitting("ingress", address, _traffic(service))
}

_wide_ports := {port.id | some id in _wide_groups; some port in reach.members[id]}

_suspect(port) if port.id in _wide_ports

_suspect(port) if {
	not reach.filtered(port)
	_exposed(port)
}

_exposed(port) if port.id in _floating

_exposed(port) if cloud.networks[port.network_id]["router:external"]

_floating := {address.port_id | some address in input.openstack.floatingips}

_advice(port, rules) := "The port has no port security. Filter on the host, or take its public address away." if {
	not reach.filtered(port)
} else := $"Replace rule {rules[0].id} of group {group} with one for the nodes only." if {
	group := cloud.label(cloud.groups[rules[0].security_group_id])
} else := "Old OVN clouds ignore a rule's address group, and OVS counts a remote group's 0.0.0.0/0 pair. Use a range."
