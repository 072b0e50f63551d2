# Settings that are each valid, and that the controller or the Octavia provider refuses together.
package rules.loadbalancers.cannot_build

import data.lib.internal.edits
import data.lib.ip
import data.lib.requests
import data.lib.suggest

_faults contains _fault(key, "proxy-and-header", "Two annotations of the Service exclude each other", message, advice) if {
	some key, service in _synced
	requests.proxy_protocol(service)
	requests.forwards_for(service)
	message := "it has the annotations proxy-protocol and x-forwarded-for, which cannot be used together"
	advice := suggest.command("Remove one of the two annotations:", _remove(key, "x-forwarded-for"))
}

_faults contains _fault(key, $"ovn-{name}", "The ovn provider lacks a feature that the Service asks for", message, advice) if {
	some key, service in _synced
	requests.provider(key) == "ovn"
	some name, feature in _beyond_ovn(service)
	message := $"{requests.setting(service, name).origin} asks for {feature}, which the ovn provider does not support"
	advice := $"Remove {name}, or set lb-provider=amphora in cloud.conf if the cloud has that provider."
}

_faults contains object.union(_fault(key, "ovn-lb-method", "The ovn provider lacks the load balancing method", message, ""), remedy) if {
	some key, service in _unbuilt
	requests.provider(key) == "ovn"
	method := _method(service)
	method.value in {"ROUND_ROBIN", "LEAST_CONNECTIONS"}
	message := $"{method.origin} asks for {method.value}, which the ovn provider does not support"
	remedy := edits.annotate("Set lb-method to SOURCE_IP_PORT, in cloud.conf or on the Service:", key, "lb-method", "SOURCE_IP_PORT")
}

_faults contains _fault(key, "amphora-lb-method", "The amphora provider lacks the load balancing method", message, advice) if {
	some key, service in _unbuilt
	_is_amphora(key)
	method := _method(service)
	method.value == "SOURCE_IP_PORT"
	message := $"{method.origin} asks for SOURCE_IP_PORT, which the amphora provider does not support"
	advice := "Set lb-method to ROUND_ROBIN, or set lb-provider=ovn in cloud.conf if that provider was meant."
}

_faults contains _fault(key, "proxy-and-udp", "The PROXY protocol does not fit a port of the Service", message, advice) if {
	some key, service in _synced
	requests.proxy_protocol(service)
	_is_amphora(key)
	protocol := min({requests.listener_protocol(service, port) | some port in service.spec.ports} & {"UDP", "SCTP"})
	message := $"it has the annotation proxy-protocol and a {protocol} port, and Octavia has the PROXY protocol only for TCP"
	advice := $"Move the {protocol} ports to a Service without that annotation."
}

_faults contains _fault(key, "range-family", "A source range has another IP family than the Service", message, advice) if {
	some key, service in _synced
	requests.source_ranges(service) != []
	_is_amphora(key)
	range := min({each | some each in requests.source_ranges(service); _cidr(each); $"IPv{ip.family(each)}" != service.spec.ipFamilies[0]})
	message := $"its load balancer has only {service.spec.ipFamilies[0]}, so Octavia refuses the source range {range}"
	advice := "Keep only the ranges of the Service's first IP family."
}

_faults contains _fault(key, annotation, "Octavia refuses a value of the Service's health monitor", message, advice) if {
	some key, service in _waiting
	requests.monitored(service) == true
	some annotation in ["health-monitor-max-retries", "health-monitor-max-retries-down"]
	text := service.metadata.annotations[$"loadbalancer.openstack.org/{annotation}"]
	regex.match(`^(1[1-9]|[2-9]\d|[1-9]\d{2,8})$`, text)
	message := $"its annotation {annotation} is {text}, and Octavia allows at most 10"
	advice := "Use a number from 1 to 10."
}

_is_amphora(key) if requests.provider(key) in {"amphora", "amphorav2", "octavia"}

_beyond_ovn(service) := object.union_n([
	{"proxy-protocol": "the PROXY protocol" | requests.proxy_protocol(service)},
	{"x-forwarded-for": "an HTTP listener" | requests.forwards_for(service)},
	{"default-tls-container-ref": "TLS termination" | requests.setting(service, "default-tls-container-ref")},
])

_method(service) := found if {
	found := requests.setting(service, "lb-method")
} else := {"value": "ROUND_ROBIN", "origin": "the default lb-method of cloud.conf"} if requests.classes
