# METADATA
# title: The cloud controller's settings
# description: A setting that cannot be read is undefined. It never takes a default.
# custom:
#   optional: [kubernetes.cloud_controllers, kubernetes.services, openstack.loadbalancers]
package lib.controller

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
