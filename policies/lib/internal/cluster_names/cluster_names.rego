# The cloud controller's --cluster-name.

# METADATA
# custom:
#   optional: [kubernetes.cloud_controllers, kubernetes.services, openstack.loadbalancers]
package lib.internal.cluster_names

import data.lib.formats
import data.lib.loadbalancers
import data.lib.services
import data.lib.settings

# The cluster's name as {"value", "origin"}, from the user, the controller's flags or our Services' load balancers.
chosen := given if {
	given := settings.cluster.name
} else := observed

# The same from the cluster alone, whatever the user gave.
observed := {"value": min(_flags), "origin": "the cloud controller's flags"} if {
	count(_flags) == 1
} else := {"value": min(_shown), "origin": "the load balancers of live Services"} if count(_shown) == 1

_flags := {object.get(workload.flags, "cluster-name", "kubernetes") |
	some workload in input.kubernetes.cloud_controllers
	not "cluster-name" in object.get(workload, "unresolved", [])
}

# A shared or external load balancer names the Service only in a tag.
_shown := {parsed.cluster |
	some key, service in services.handled
	lb := loadbalancers.by_id[services.annotation(service, "load-balancer-id")]
	some parsed in ({formats.name(tag) | some tag in lb.tags; not formats.cut(tag)} | {one | one := loadbalancers.origin[lb.id]})
	parsed.kind == "service"
	parsed.key == key
}
