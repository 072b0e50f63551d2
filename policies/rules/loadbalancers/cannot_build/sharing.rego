# What stops a Service from using a load balancer that was made for another Service, or by hand.
package rules.loadbalancers.cannot_build

import data.lib.controller
import data.lib.formats
import data.lib.loadbalancers
import data.lib.requests
import data.lib.suggest

# The load balancer of each waiting Service that is not its owner.
_joining := {key: lb |
	some key, _ in _waiting
	lb := loadbalancers.by_id[loadbalancers.of_service[key]]
	not _names(lb.name, key)
}

_names(text, key) if formats.name(text).key == key

_names(text, _) if formats.cut(text)

_tagged_for(resource, key) if {
	some tag in resource.tags
	_names(tag, key)
}

_own_load_balancer(key) := suggest.command("To give the Service a load balancer of its own:", _remove(key, "load-balancer-id"))

_faults contains _fault(key, "listener-port", "Another listener of the shared load balancer has the Service's port", message, advice) if {
	some key, lb in _joining
	taken := {backend.port.port |
		some backend in loadbalancers.backends[key]
		backend.listener != null
		not _tagged_for(backend.listener, key)
	}
	count(taken) > 0
	message := $"port {min(taken)} of the shared load balancer {lb.id} already has a listener that is not this Service's"
	advice := ["Use another port.", _own_load_balancer(key)]
}

_faults contains _fault(key, "max-shared-lb", "The load balancer is shared by as many Services as allowed", message, advice) if {
	some key, lb in _joining
	not _tagged_for(lb, key)
	sharers := count([tag | some tag in lb.tags; startswith(tag, "kube_service_")])
	sharers >= _most_sharers
	message := $"{sharers} Services already share load balancer {lb.id}, and max-shared-lb is {_most_sharers}"
	advice := ["Raise max-shared-lb in cloud.conf.", _own_load_balancer(key)]
}

_faults contains _fault(key, "internal-shared", "An internal Service cannot share a load balancer", message, _own_load_balancer(key)) if {
	some key, lb in _joining
	controller.is_internal(_waiting[key])
	message := $"it is internal and names load balancer {lb.id}, but an internal Service cannot share a load balancer"
}

_faults contains _fault(key, "shared-without-address", "The shared load balancer has no floating IP", message, advice) if {
	some key, lb in _joining
	_needs_floating_ip[key]
	message := $"the shared load balancer {lb.id} has no floating IP, and the cloud controller attaches one only for the first Service"
	advice := suggest.command("Attach a floating IP:", ["openstack", "floating", "ip", "set", ["--port", lb.vip_port_id], "ADDRESS"])
}

_most_sharers := limit if {
	limit := controller.option("max-shared-lb")
} else := default_limit if {
	requests.classes
	default_limit := 2
}
