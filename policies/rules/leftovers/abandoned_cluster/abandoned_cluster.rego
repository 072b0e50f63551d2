# METADATA
# title: No deleted cluster has left load balancers in the project
# description: >-
#   Finds another cluster's load balancers whose members are all dead.
# custom:
#   severity: info
#   requires: [openstack.loadbalancers]
#   cleanup: also
#   why: >-
#     They cost money and quota, and block the deletion of that cluster's network.
#   fix: >-
#     Run the printed cleanup command, which shows its plan before it changes anything.
package rules.leftovers.abandoned_cluster

import data.lib.cloud
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.members
import data.lib.ownership

findings contains finding if {
	some place in ({entry.place | some entry in _dead} - _inhabited)
	ids := {entry.id | some entry in _dead; entry.place == place}
	[cluster, network] := place

	finding := {
		"subject": cloud.ref("Network", cloud.networks[network]),
		"key": cluster,
		"cause": "A deleted cluster seems to have left load balancers",
		"message": $"cluster {cluster} has {_count(ids)} here whose members are all dead",
		"evidence": {"cluster_name": cluster, "load_balancers": [loadbalancers.ref(id) | some id in ids]},
		"advice": $"kubectl openstack cleanup --cluster-name {_quoted(cluster)} --network {network}",
	}
}

_dead := [{"id": id, "place": [origin.cluster, network]} |
	some id, origin in loadbalancers.origin
	ownership.verdict[id] == "foreign"
	not id in ownership.orphans
	count(ownership.grounds(id, "against") - {"tag"}) == 0
	not lifecycle.recent(loadbalancers.by_id[id].created_at)
	count(members.dead_on[id]) == 1
	some network in members.dead_on[id]
]

_inhabited := {[origin.cluster, loadbalancers.by_id[id].vip_network_id] |
	some id, origin in loadbalancers.origin
	count(members.live[id]) > 0
}

_count(ids) := "a load balancer" if {
	count(ids) == 1
} else := $"{count(ids)} load balancers"

# Anyone in the project can name a load balancer, and this line is made to be pasted.
_quoted(text) := text if {
	regex.match(`^[\w.-]+$`, text)
} else := $"'{replace(text, "'", `'\''`)}'"
