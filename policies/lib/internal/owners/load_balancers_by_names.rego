package lib.internal.owners

import data.lib.formats
import data.lib.internal.peers
import data.lib.loadbalancers

# Observations from the name and the tags of a load balancer.

_observations contains _tag_observation(id, tagged) if {
	some id, lb in loadbalancers.by_id
	some tagged in formats.cluster_uids(lb)
}

_observations contains _observation(id, "against", "service", $"it is shared with Service {other.key} of cluster {other.cluster}") if {
	some id, origin in loadbalancers.origin
	some text in loadbalancers.by_id[id].tags
	not formats.cut(text)
	other := formats.name(text)
	other.cluster != origin.cluster
	not other.cluster == cluster_name
	not other.key in loadbalancers.users[id]
}

_observations contains _observation(id, "elsewhere", "name", $"it is named for cluster {origin.cluster}") if {
	some id, origin in loadbalancers.origin
	origin.cluster != cluster_name
}

_observations contains _observation(id, "elsewhere", "name", "no Service or Ingress controller made it") if {
	some id, _ in loadbalancers.by_id
	not loadbalancers.origin[id]
}

_tag_observation(id, tagged) := _observation(id, "for", "tag", "it has our cluster's tag") if {
	tagged == uid
} else := _observation(id, "against", "peer", $"it has the tag of a peer, {tagged}") if {
	tagged in peers.uids
} else := _observation(id, "against", "tag", $"it has the tag of another cluster, {tagged}") if {
	uid
} else := _observation(id, "against", "tag", $"it has the tag of a running cluster, {tagged}") if {
	tagged in running_uids
} else := _observation(id, "doubt", "tag", $"it has the tag of cluster {tagged}, and our UID is not known")
