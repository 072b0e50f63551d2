# METADATA
# title: The cloud controller's settings
# description: A setting that cannot be read is undefined. It never takes a default.
# custom:
#   optional: [kubernetes.cloud_controllers, kubernetes.services, openstack.loadbalancers]
package lib.controller

import data.lib.formats
import data.lib.loadbalancers
import data.lib.services
import data.lib.settings

# The cluster's name as {"value", "origin"}, from the user, the controller's flags or our Services' load balancers.
cluster_name := given if {
	given := settings.cluster.name
} else := observed_name

# The same from the cluster alone, whatever the user gave.
observed_name := {"value": min(_flags), "origin": "the cloud controller's flags"} if {
	count(_flags) == 1
} else := {"value": min(_shown), "origin": "the load balancers of live Services"} if count(_shown) == 1

# METADATA
# description: The value of a key in the [LoadBalancer] section of cloud.conf, such as `option("subnet-id")`.
option(key) := min(values) if {
	values := {workload.config.loadbalancer[key] | some workload in input.kubernetes.cloud_controllers}
	count(values) == 1
}

# METADATA
# description: The value of a key in a [LoadBalancerClass "NAME"] section of cloud.conf.
class_option(name, key) := min(values) if {
	values := {workload.config.loadbalancerclass[name][key] | some workload in input.kubernetes.cloud_controllers}
	count(values) == 1
}

# METADATA
# scope: document
# description: The Service is internal, by its annotation or by cloud.conf.
is_internal(service) if service.metadata.annotations["service.beta.kubernetes.io/openstack-internal-load-balancer"] == "true"

is_internal(_) if option("internal-lb") == true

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
