# METADATA
# title: What a Service asks of the cloud controller
# description: A Service asks through its annotations, its class and cloud.conf.
# custom:
#   optional: [kubernetes.cloud_controllers]
package lib.requests

import data.lib.controller
import data.lib.events
import data.lib.internal.cluster_names
import data.lib.ip
import data.lib.loadbalancers
import data.lib.services

# METADATA
# description: A setting as {"value", "origin"}, where origin is a phrase. Undefined if nothing in sight sets it.
setting(service, key) := found if {
	startswith(key, "floating-")
	found := _from_class(service, key)
} else := {"value": services.annotation(service, key), "origin": $"its annotation {key}"} if {
	services.annotation(service, key)
} else := found if {
	found := _from_class(service, key)
} else := {"value": controller.option(key), "origin": $"{key} in cloud.conf"} if {
	not _class_may_set(service, key)
	not _opts_out(service, key)
	controller.option(key) != ""
}

# METADATA
# description: The [LoadBalancerClass] sections of cloud.conf by name. Undefined unless the snapshot holds all of the file.
classes := min(found) if {
	found := {workload.config.loadbalancerclass | some workload in input.kubernetes.cloud_controllers}
	count(found) == 1
}

# METADATA
# description: The snapshot holds the cloud controller's cloud.conf.
config_read if input.kubernetes.cloud_controllers[_].config

# METADATA
# description: A cloud controller is in sight, and nothing tells it to leave Services alone.
controller_serves if {
	count(input.kubernetes.cloud_controllers) > 0
	not switched_off
}

# METADATA
# description: A phrase that says which setting makes the cloud controller leave Services alone.
switched_off := "[LoadBalancer] enabled is false in cloud.conf" if {
	controller.option("enabled") == false
} else := "the cloud controller's flag --controllers leaves out the Service controller" if {
	count(input.kubernetes.cloud_controllers) > 0
	every workload in input.kubernetes.cloud_controllers {
		_without_services({trim_space(name) | some name in split(object.get(workload.flags, "controllers", "*"), ",")})
	}
}

_without_services(names) if count(names & {"-service", "-service-lb-controller"}) > 0

_without_services(names) if count(names & {"*", "service", "service-lb-controller"}) == 0

# METADATA
# description: The Warning Events in which a controller gave up on a Service, oldest first. Other Events only say what it ignored.
failures(service) := [event |
	some event in events.of("Service", service)
	regex.match(`Failed$|^UnAvailableLoadBalancer$`, event.reason)
	event.reason != "LoadBalancerExternalNetworkSearchFailed"
]

# METADATA
# description: The Octavia provider that builds a Service's load balancer.
provider(key) := name if {
	name := loadbalancers.by_id[loadbalancers.of_service[key]].provider
} else := _default_provider

# METADATA
# description: |
#   "PROXY" or "PROXYV2". Undefined unless the Service asks for the PROXY protocol.
proxy_protocol(service) := {"true": "PROXY", "v1": "PROXY", "v2": "PROXYV2"}[services.annotation(service, "proxy-protocol")]

# METADATA
# description: The Service asks for the header X-Forwarded-For.
forwards_for(service) if services.annotation(service, "x-forwarded-for") == "true"

# METADATA
# description: The protocol of the listener for one of the Service's ports.
listener_protocol(service, port) := "TERMINATED_HTTPS" if {
	setting(service, "default-tls-container-ref")
} else := "HTTP" if {
	forwards_for(service)
} else := object.get(port, "protocol", "TCP")

# METADATA
# description: The source ranges as they are written. There are none where every client is allowed.
source_ranges(service) := ranges if {
	ranges := [trim_space(range) | some range in service.spec.loadBalancerSourceRanges]
	ranges != []
} else := [trim_space(range) |
	some range in split(service.metadata.annotations["service.beta.kubernetes.io/load-balancer-source-ranges"], ",")
	trim_space(range) != ""
]

# METADATA
# description: The set of ranges that narrow who may connect, in one spelling.
restrictions(ranges) := set() if {
	some range in ranges
	ip.cidr(range) in {"0.0.0.0/0", "::/0"}
} else := {ip.cidr(range) | some range in ranges}

# METADATA
# description: The Service wants a floating IP.
public(service) if {
	not controller.is_internal(service)
	object.get(service.spec, ["ipFamilies", 0], "IPv4") == "IPv4"
}

# METADATA
# description: The ID of the load balancer that a Service uses, or that the controller made for it and has not yet written down.
load_balancer(key) := id if {
	id := loadbalancers.of_service[key]
} else := min(ids) if {
	not services.annotation(services.handled[key], "load-balancer-id")
	ids := {id |
		some id in loadbalancers.made_for[key]
		loadbalancers.origin[id].kind == "service"
		loadbalancers.origin[id].cluster == cluster_names.chosen.value
	}
}

_from_class(service, key) := {"value": value, "origin": $"{key} of class {name} in cloud.conf"} if {
	name := services.annotation(service, "class")
	value := classes[name][key]
	value != ""
}

# For these keys, an empty annotation wins over cloud.conf.
_opts_out(service, key) if {
	key in {"default-tls-container-ref", "floating-network-id"}
	service.metadata.annotations[$"loadbalancer.openstack.org/{key}"] == ""
}

# A class that cannot be read may override cloud.conf, but a class has only these keys.
_class_may_set(service, key) if {
	regex.match(`^(floating-.*|network-id|subnet-id|member-subnet-id)$`, key)
	name := services.annotation(service, "class")
	not classes[name]
}

_default_provider := name if {
	name := controller.option("lb-provider")
} else := "amphora" if {
	config_read
} else := min(names) if {
	names := {loadbalancers.by_id[id].provider | some id in loadbalancers.of_service; loadbalancers.origin[id]}
	count(names) == 1
}

# METADATA
# description: The Service asks for a health monitor.
monitored(service) := asked if {
	asked := {"true": true, "false": false}[services.annotation(service, "enable-health-monitor")]
} else := controller.option("create-monitor")

# METADATA
# description: cloud.conf is in sight, and does not switch manage-security-groups on.
groups_unmanaged if {
	config_read
	not groups_managed
}

# METADATA
# description: cloud.conf switches manage-security-groups on.
groups_managed if controller.option("manage-security-groups") == true
