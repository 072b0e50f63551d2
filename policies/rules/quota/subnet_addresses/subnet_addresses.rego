# METADATA
# title: The cluster's subnets have free addresses
# description: >-
#   Finds an IPv4 subnet of the Nodes or of a Service's load balancer whose allocation pools are nearly used up. Only the ports that
#   the project can see are counted, so a subnet that another project shares may be fuller.
# custom:
#   severity: warning
#   shown_in: [networks]
#   requires: [openstack.subnets, openstack.ports]
#   optional: [kubernetes.services, openstack.loadbalancers, openstack.floatingips]
#   params:
#     percent:
#       default: 90
#       description: The share of the addresses in use at which to warn.
#   why: With no free address, new nodes and load balancers fail, and so does the failover of an amphora.
#   fix: Delete unused ports (see the leftovers rules), widen the allocation pool, or add a subnet.
package rules.quota.subnet_addresses

import data.lib.cloud
import data.lib.internal.quotas
import data.lib.loadbalancers
import data.lib.nodes
import data.lib.settings
import data.lib.suggest

findings contains finding if {
	percent := settings.params(rego.metadata.chain()).percent
	some id in _subnets
	quotas.held(id) * 100 >= quotas.pool_size(id) * percent
	addresses := quotas.addresses(id)
	addresses.used * 100 >= addresses.size * percent

	finding := {
		"subject": cloud.ref("Subnet", cloud.subnets[id]),
		"cause": "A subnet is running out of addresses",
		"message": $"{addresses.used} of its {addresses.size} addresses are in use; with none free, new nodes and load balancers fail",
		"evidence": object.union(addresses, {"percent": percent}),
		"advice": suggest.command(
			"Delete unused ports, or widen the allocation pool. To list the ports:",
			["openstack", "port", "list", ["--fixed-ip", $"subnet={id}"]],
		),
	}
}

_subnets := {fixed.subnet_id | some attached in nodes.ports; some port in attached; some fixed in port.fixed_ips} | {
loadbalancers.by_id[id].vip_subnet_id |
	some id in loadbalancers.of_service
}
