# METADATA
# title: Each Node may ask the name servers of its subnet
# description: >-
#   Finds Nodes whose egress rules let no query reach any of the name servers that their subnet announces. It also finds a subnet
#   whose name servers are all addresses of that subnet which no port has.
# custom:
#   severity: warning
#   requires: [kubernetes.nodes, openstack.subnets, openstack.security_groups]
#   why: Images cannot be pulled, controllers cannot find OpenStack's APIs, and the cluster's DNS answers for no outside name.
#   fix: Add an egress rule for UDP and TCP 53 to a name server. If the nodes use another resolver, waive the finding.
package rules.connectivity.name_servers

import data.lib.cloud
import data.lib.internal.routers
import data.lib.ip
import data.lib.lifecycle
import data.lib.lists
import data.lib.nodes
import data.lib.pods
import data.lib.reach

findings contains finding if {
	some id in {address.subnet_id | some address in pods.primary[pods.node_family]}
	servers := cloud.subnets[id].dns_nameservers
	node_of := {address.port_id: name |
		some name, address in pods.primary[pods.node_family]
		address.subnet_id == id
		not lifecycle.node_transition[name]
	}
	blocked := intersection({_blocked(object.keys(node_of), server) | some server in servers})
	names := {name | some port_id, name in node_of; port_id in blocked}
	count(names) > 0
	finding := {
		"subject": cloud.ref("Subnet", cloud.subnets[id]),
		"cause": "Security groups block the nodes' name servers",
		"message": $"no egress rule of {lists.brief(names, 3)} lets a query reach its name server {concat(" or ", servers)}",
		"evidence": {"nodes": names, "name_servers": servers},
		"caused_by": [{"rule": "connectivity/sibling-group", "subject": nodes.ref(name)} | count(names) == 1; some name in names],
	}
}

findings contains finding if {
	some id, _ in pods.subnet_nodes[pods.node_family]
	subnet := cloud.subnets[id]
	count(subnet.dns_nameservers) > 0
	every server in subnet.dns_nameservers {
		ip.covers(subnet.cidr, server)
		reach.holders(subnet.network_id, server) == []
	}
	_has_only_ports(subnet)
	finding := {
		"subject": cloud.ref("Subnet", subnet),
		"key": "absent",
		"cause": "The nodes' name servers do not exist",
		"message": $"its name server {concat(" and ", subnet.dns_nameservers)} lies in its own range, and no port has that address",
		"advice": "Give the subnet a name server that exists, and renew the nodes' leases.",
	}
}

# A provider network has hosts that Neutron does not know, and a server may hold a virtual IP.
_has_only_ports(subnet) if {
	count(routers.of_subnet(subnet)) > 0
	network := cloud.networks[subnet.network_id]
	[network.shared, network["router:external"], network.port_security_enabled] == [false, false, true]
	not object.get(network, "provider:network_type", "") in {"flat", "vlan"}
	not true in {_may_hold(port, server) | some port in cloud.ports; port.network_id == network.id; some server in subnet.dns_nameservers}
}

_may_hold(port, _) if {
	port.port_security_enabled == false
	startswith(port.device_owner, "compute:")
}

_may_hold(port, server) if {
	some pair in port.allowed_address_pairs
	ip.covers(pair.ip_address, server)
}

_blocked(port_ids, server) := {id |
	query := object.union(reach.traffic("udp", 53, 53), {"one_way": true})
	some id, verdict in reach.failures(port_ids, {"direction": "egress", "peers": [ip.cidr(server)], "traffic": [query]})
	verdict.reason == "rules"

	# A resolver on the node itself is asked without a packet.
	not net.cidr_contains("127.0.0.0/8", ip.cidr(server))
	not reach.may_use(id, server)
}
