package lib.internal.owners

import data.lib.formats
import data.lib.internal.occupants
import data.lib.internal.owners.clusters
import data.lib.internal.pool_members
import data.lib.internal.teardown
import data.lib.loadbalancers

# Observations that only `cleanup` makes. It cannot ask the cluster, so it looks for signs that the cluster still runs.

# If a running cluster's controller has stopped, its load balancers have only deleted members too. One server can be a whole cluster.
_observations contains _observation(id, "doubt", "network", text) if {
	unexplained := clusters.unexplained_servers(clusters.to_clean)
	count(unexplained) > 0
	text := $"servers that may be a running cluster's nodes are on the network ({occupants.label(unexplained)})"
	some id in named
}

# The cluster UIDs in the tags of load balancers whose members still exist.
running_uids := {tagged |
	teardown.active
	some id, lb in loadbalancers.by_id
	count(pool_members.live[id]) > 0
	some tagged in formats.cluster_uids(lb)
}
