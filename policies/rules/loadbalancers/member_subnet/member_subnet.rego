# METADATA
# title: Load balancers look for our nodes in the right subnet
# description: >-
#   Finds a Service whose members have our nodes' addresses, but in a subnet where other servers have those addresses.
# custom:
#   severity: error
#   requires: [kubernetes.services, openstack.loadbalancers]
#   why: >-
#     Clients reach the other servers, and not this cluster. It happens when two networks use the same range and a
#     subnet ID was copied from the wrong one.
#   fix: >-
#     Correct subnet-id or member-subnet-id, in the Service's annotations or in cloud.conf.
package rules.loadbalancers.member_subnet

import data.lib.internal.occupants
import data.lib.internal.owners
import data.lib.internal.pool_members
import data.lib.loadbalancers
import data.lib.ownership
import data.lib.services

findings contains finding if {
	count(owners.misplaced_pools) > 0
	some key, id in loadbalancers.of_service
	pools := {backend.pool.id | some backend in loadbalancers.backends[key]} & owners.misplaced_pools
	count(pools) > 0
	subnet := loadbalancers.members[min(pools)][0].subnet_id
	others := pool_members.servers[min(pools)] - ownership.servers

	finding := {
		"subject": services.ref(key),
		"cause": "The load balancer's members are in the wrong subnet",
		"message": $"its members are in subnet {subnet}, where our nodes' addresses belong to {occupants.label(others)}",
		"evidence": {"load_balancer": loadbalancers.ref(id), "subnet_id": subnet, "servers": others},
		"advice": _advice(id, subnet),
		"explains": [{"rule": $"loadbalancers/{name}", "subject": services.ref(key)} | some name in ["no-serving-member", "member-drift"]],
	}
}

_advice(id, subnet) := [
	"Set [LoadBalancer] subnet-id in cloud.conf, or the annotation loadbalancer.openstack.org/subnet-id, to the ID of the nodes' subnet.",
	"The VIP is in the wrong subnet too and cannot move, so create the Service again.",
] if {
	loadbalancers.by_id[id].vip_subnet_id == subnet
	not subnet in owners.requested_places(id, ["member-subnet-id"])
} else := concat(" ", [
	"Set the annotation loadbalancer.openstack.org/member-subnet-id, or [LoadBalancer] member-subnet-id in cloud.conf,",
	"to the ID of the nodes' subnet. Check subnet-id in the same places.",
])
