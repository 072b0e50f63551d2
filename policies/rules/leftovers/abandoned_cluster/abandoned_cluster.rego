# METADATA
# title: No deleted cluster has left load balancers in the project
# description: >-
#   Finds load balancers whose members are all gone, of another cluster that audit calls dead.
# custom:
#   severity: info
#   requires: [openstack.loadbalancers]
#   cleanup: also
#   shown_in: [loadbalancers]
#   why: >-
#     They cost money and quota, and block the deletion of that cluster's network.
#   fix: >-
#     Run the printed cleanup command, which shows its plan before it changes anything.
package rules.leftovers.abandoned_cluster

import data.lib.cloud
import data.lib.internal.owners
import data.lib.internal.owners.clusters
import data.lib.internal.pool_members
import data.lib.loadbalancers
import data.lib.ownership
import data.lib.suggest

findings contains finding if {
	some place, ids in _abandoned
	cluster := clusters.found_on(place.name, place.network)
	clusters.life(cluster).state == "dead"

	finding := {
		"subject": cloud.ref("Network", cloud.networks[cluster.network]),
		"key": cluster.name,
		"cause": "A deleted cluster seems to have left load balancers",
		"message": $"cluster {cluster.name} has {_count(ids)} here whose members are all gone",
		"evidence": {"cluster_name": cluster.name, "load_balancers": [loadbalancers.ref(id) | some id in ids]},
		"advice": suggest.command("To see what can be removed, run:", clusters.cleanup_command(cluster)),
	}
}

_abandoned[{"name": origin.cluster, "network": network}] contains id if {
	some id, origin in loadbalancers.origin
	ownership.verdict[id] == "foreign"
	not id in owners.orphans
	count(ownership.grounds(id, "against") - {"tag"}) == 0
	count(pool_members.dead_on[id]) == 1
	some network in pool_members.dead_on[id]
}

_count(ids) := "a load balancer" if {
	count(ids) == 1
} else := $"{count(ids)} load balancers"
