# METADATA
# title: Nodes' ports allow the virtual IPs that move between them
# description: |
#   Finds an address of the nodes' subnet that MetalLB, kube-vip or keepalived announces, where a node that may hold it has
#   no allowed address pair for it, or no security group rule for its Service, or where another port has
#   the address. The addresses are those of Services, the API
#   server's endpoint, OpenShift's API and ingress ports, and any that most of a node's siblings have a pair for.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.ports]
#   optional: [kubernetes.services, kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines]
#   why: Neutron drops the address on a port without the pair. It stops answering whenever it moves to that node.
#   fix: |
#     The pair is added and the others are kept. That is safe where the cluster is known to announce the address from
#     that node, and otherwise disruptive. A missing rule is added in a group of the plugin's own (disruptive).
package rules.connectivity.virtual_ip

import data.lib.cloud
import data.lib.flows
import data.lib.installers
import data.lib.internal.sharing
import data.lib.internal.siblings
import data.lib.internal.virtual_ips
import data.lib.lifecycle
import data.lib.lists
import data.lib.nodes
import data.lib.reach
import data.lib.routing
import data.lib.services
import data.lib.suggest

findings contains lifecycle.for_cluster(finding) if {
	some vip in virtual_ips.by_address
	virtual_ips.refusing_ports(vip) != set()
	use := _use(vip)
	lack := _lack(vip, use)

	# regal ignore:prefer-some-in-iteration
	names := {siblings.node_of[id] | some id in lack.ports}
	finding := object.union(_remedy(vip, use, lack), {
		"subject": use.subject,
		"key": vip.address,
		"severity": lack.severity,
		"cause": "A node's port drops a virtual IP",
		"message": _message(vip, use, lack, names),
		"evidence": {"address": vip.address, "ports": lack.ports, "nodes": names},
		"explains": [{"rule": "nodes/not-ready"} | vip in virtual_ips.of_api; lack.everywhere],
	})
}

findings contains finding if {
	some taken in virtual_ips.taken
	finding := {
		"subject": services.ref(taken.key),
		"key": $"{taken.address} taken",
		"cause": "Another port has the Service's address",
		"message": $"{virtual_ips.announcer} announces {taken.address} for it, but port {cloud.label(taken.port)} has that address too",
		"evidence": {"address": taken.address, "port": taken.port.id, "device_owner": taken.port.device_owner},
		"advice": $"Give {virtual_ips.announcer} addresses outside the subnet's allocation pools, or reserve each address with a port.",
	}
}

# What a virtual IP is for: {subject, what, nodes}, where `nodes` is the set of Nodes that may come to hold it.
# "certain" says that the cluster is known to announce it.
_use(vip) := {"subject": _subnet(vip), "what": "the API server's address", "nodes": flows.control_plane, "certain": true} if {
	vip in virtual_ips.of_api
} else := {"subject": _subnet(vip), "what": "the ingress address", "nodes": _workers, "certain": true} if {
	vip in virtual_ips.of_ingress
} else := {"subject": services.ref(key), "what": "the Service's address", "nodes": _announcing, "certain": _is_announced} if {
	key := min(_services_at[vip.address])
} else := {"subject": _subnet(vip), "what": "the virtual IP", "nodes": set(), "certain": false}

_subnet(vip) := cloud.ref("Subnet", cloud.subnets[vip.subnet_id])

_uses := [{"address": vip.address, "key": key} | some key, vips in virtual_ips.of_service; some vip in vips]

_services_at := {address: keys |
	some address in {use.address | some use in _uses}
	keys := {use.key | some use in _uses; use.address == address}
}

default _is_announced := false

_is_announced if virtual_ips.announcer

_workers := workers if {
	workers := object.keys(nodes.by_name) - flows.control_plane
	workers != set()
} else := flows.control_plane

# kube-vip usually runs on the control plane alone. MetalLB leaves out the Nodes that are excluded from load balancers.
_announcing := flows.control_plane if {
	virtual_ips.announcer == "kube-vip"
	flows.control_plane != set()
} else := {name |
	some name, node in nodes.by_name
	not node.metadata.labels["node.kubernetes.io/exclude-from-external-load-balancers"]
}

# The ports that should allow the address and do not, as {ports, severity, everywhere}. The announcer's own choice of
# nodes cannot be seen, so the ports that do have the pair show which siblings are meant.
_lack(vip, use) := {"ports": ports, "severity": "error", "everywhere": true} if {
	virtual_ips.carriers(vip) == []
	not _may_be_held_elsewhere(vip)
	ports := {id | some id in virtual_ips.refusing_ports(vip); siblings.node_of[id] in use.nodes}
	ports != set()
} else := {"ports": ports, "severity": _partial_severity[use.nodes == set()], "everywhere": false} if {
	ports := {id |
		some ids in siblings.port_sets
		refusing := ids & virtual_ips.refusing_ports(vip)
		_are_meant(count(ids & _on_subnet(vip)) - count(refusing), count(refusing), use.nodes == set())
		some id in refusing
		_may_hold(siblings.node_of[id], vip, use.nodes == set())
	}
	ports != set()
}

_partial_severity := {false: "error", true: "warning"}

_on_subnet(vip) := {id | some id in virtual_ips.node_ports(vip)}

# For an address of unknown purpose, most of the siblings must have the pair.
_are_meant(having, _, false) if having > 0

_are_meant(having, lacking, true) if having > lacking

_may_hold(name, vip, unknown_purpose) if {
	unknown_purpose == true
} else if {
	not _services_at[vip.address]
} else if {
	not nodes.by_name[name].metadata.labels["node.kubernetes.io/exclude-from-external-load-balancers"]
} else if {
	name in _announcing
}

# Servers that are no nodes, such as a pair of proxies, may hold the address. On a shared network they may be hidden.
_may_be_held_elsewhere(vip) if {
	some port in reach.holders(vip.network_id, vip.address)
	port.device_id != ""
}

_may_be_held_elsewhere(vip) if {
	not virtual_ips.announcer
	virtual_ips.reserving_ports(vip) == []
	not sharing.private(vip.network_id)
}

_message(vip, use, lack, names) := $"no node's port has an address pair for {use.what} {vip.address}, so nothing can answer there" if {
	lack.everywhere
} else := $"{use.what} {vip.address} stops answering when it moves to {lists.brief(names, 3)}, whose port has no address pair for it"

# Neutron's default for max_allowed_address_pair.
_most_pairs := 10

_remedy(vip, use, lack) := {"advice": $"Ask the network's owner to add the pair {vip.address}: no other project may."} if {
	not routing.pairs_settable(min(lack.ports))
} else := {"advice": $"A port takes only {_most_pairs} pairs. Give the nodes' ports one pair for the whole range of virtual IPs."} if {
	some id in lack.ports
	count(cloud.ports[id].allowed_address_pairs) + _missing_pairs(id) > _most_pairs
} else := {"advice": advice, "actions": actions} if {
	advice := array.concat([$"Add the pair {vip.address}. {installers.lasting_fix("address_pair")}"], _reserve(vip))
	actions := [object.union(action, {"needs": ["disruptive" | not use.certain]}) |
		some id in lack.ports
		some action in lifecycle.for_node(siblings.node_of[id], {"actions": routing.pairing(id, vip.address)}).actions
	]
}

_missing_pairs(port_id) := count([vip | some vip in virtual_ips.by_address; port_id in virtual_ips.refusing_ports(vip)])

_reserve(vip) := [suggest.command("Also reserve the address with a port, so that Neutron gives it to no server:", command) |
	virtual_ips.reserving_ports(vip) == []
	fixed_ip := $"ip-address={vip.address}"
	command := ["openstack", "port", "create", ["--network", vip.network_id], ["--fixed-ip", fixed_ip], "--", $"vip-{vip.address}"]
]
