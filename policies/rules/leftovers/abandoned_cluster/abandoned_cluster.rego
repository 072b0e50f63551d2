# METADATA
# title: No deleted cluster has left load balancers in the project
# description: >-
#   Finds another cluster's load balancers whose members are all gone.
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
import data.lib.internal.leftovers
import data.lib.internal.shell
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.members
import data.lib.ownership

findings contains finding if {
	some place in ({entry.place | some entry in _dead} - _with_running_members)
	ids := {entry.id | some entry in _dead; entry.place == place}
	[cluster, network] := place

	finding := {
		"subject": cloud.ref("Network", cloud.networks[network]),
		"key": cluster,
		"cause": "A deleted cluster seems to have left load balancers",
		"message": $"cluster {cluster} has {_count(ids)} here whose members are all gone",
		"evidence": {"cluster_name": cluster, "load_balancers": [loadbalancers.ref(id) | some id in ids]},
		"advice": $"kubectl openstack cleanup --cluster-name {shell.word(cluster)} --network {network}",
	}
}

_dead := [{"id": id, "place": [origin.cluster, network]} |
	some id, origin in loadbalancers.origin
	ownership.verdict[id] == "foreign"
	not id in leftovers.orphans
	count(ownership.grounds(id, "against") - {"tag"}) == 0
	not lifecycle.recent(loadbalancers.by_id[id].created_at)
	count(members.dead_on[id]) == 1
	some network in members.dead_on[id]
]

_with_running_members := {[origin.cluster, loadbalancers.by_id[id].vip_network_id] |
	some id, origin in loadbalancers.origin
	count(members.live[id]) > 0
}

_count(ids) := "a load balancer" if {
	count(ids) == 1
} else := $"{count(ids)} load balancers"
