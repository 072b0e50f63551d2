# METADATA
# title: Each load balancer is built as its Service asks
# description: >-
#   Compares a load balancer with its Service: the protocols of listeners and pools, the health-check port, the allowed source
#   ranges, the subnet and the address. What the cloud controller reads only at creation, or ignores, is a warning.
# custom:
#   severity: error
#   requires: [kubernetes.services, openstack.loadbalancers]
#   optional: [kubernetes.cloud_controllers]
#   why: >-
#     With the wrong protocol or health-check port, connections fail although every part looks healthy. With other source ranges,
#     the wrong clients get in or are shut out.
#   fix: >-
#     Have the cloud controller sync the Service, by changing an annotation (disruptive). For another subnet or address, the
#     Service has to be created again.
package rules.loadbalancers.settings_drift

import data.lib.cloud
import data.lib.controller
import data.lib.events
import data.lib.internal.pool_members
import data.lib.internal.sync
import data.lib.ip
import data.lib.lists
import data.lib.loadbalancers
import data.lib.requests
import data.lib.services
import data.lib.symptom

findings contains loadbalancers.once_settled(id, finding) if {
	some key, service in _built
	id := loadbalancers.of_service[key]
	differences := sort([[backend.port.port, text] |
		some backend in loadbalancers.backends[key]
		backend.pool != null
		some text in _differences(key, service, backend)
	])
	differences != []

	finding := object.union(_fix(key, differences), {
		"subject": services.ref(key),
		"cause": "The load balancer is not built as the Service asks",
		"message": $"on port {differences[0][0]}, {concat("; ", [text | some [port, text] in differences; port == differences[0][0]])}",
		"evidence": {"load_balancer": loadbalancers.ref(loadbalancers.of_service[key]), "differences": differences},
	})
}

findings contains _warning(key, "source-ranges", "The Service's source ranges are not enforced", message, advice) if {
	requests.groups_unmanaged
	some key, service in _built
	count(requests.restrictions(requests.source_ranges(service))) > 0
	requests.provider(key) == "ovn"
	message := "its source ranges have no effect, because the ovn provider ignores them unless manage-security-groups is true"
	advice := "Set manage-security-groups=true in cloud.conf, or limit the node port in the nodes' security group."
}

findings contains _warning(key, "subnet", "The load balancer is not on the subnet that the Service asks for", message, advice) if {
	some key, service in _built
	not services.annotation(service, "port-id")
	not services.annotation(service, "class")
	lb := loadbalancers.by_id[loadbalancers.of_service[key]]
	loadbalancers.origin[lb.id].key == key
	is_string(lb.vip_subnet_id)
	wanted := services.annotation(service, "subnet-id")
	lb.vip_subnet_id != wanted
	message := $"its annotation subnet-id names {wanted}, but its load balancer is on subnet {_subnet_label(lb.vip_subnet_id)}"
	advice := "A load balancer cannot move. Correct the annotation, or create the Service again, which changes its address."
}

findings contains _warning(key, "address", "The Service does not have the address that it asks for", message, advice) if {
	some key, service in _built
	wanted := ip.address(service.spec.loadBalancerIP)
	shown := {ip.address(entry.ip) | some entry in service.status.loadBalancer.ingress}
	count(shown) > 0
	not wanted in shown
	message := $"spec.loadBalancerIP is {wanted}, but its address is {min(shown)}"
	advice := "The cloud controller never replaces an address. Correct the field, or create the Service again, which changes its address."
}

findings contains symptom.only_quoting(symptom.last_event(forced), _warning(key, "forced-internal", cause, message, advice)) if {
	some reference in events.involved.Service
	key := $"{reference.namespace}/{reference.name}"
	requests.public(_built[key])
	loadbalancers.floating_ips[loadbalancers.of_service[key]] == []
	forced := [event | some event in events.of("Service", _built[key]); event.reason == "LoadBalancerForcedInternal"]
	forced != []
	cause := "The Service got no public address"
	message := "it is not marked as internal, but it has only a private address"
	advice := "Set floating-network-id in cloud.conf, or add the annotation service.beta.kubernetes.io/openstack-internal-load-balancer=true."
}

# kube-proxy answers for an address of the mode VIP itself, so the load balancer never adds the header.
findings contains _warning(key, "proxy-short-cut", "Pods that call the Service's address send no PROXY header", message, advice) if {
	some key, service in _built
	requests.proxy_protocol(service)
	address := min({entry.ip | some entry in service.status.loadBalancer.ingress; not entry.ipMode == "Proxy"})
	message := $"it expects the PROXY protocol, but connections from pods to {address} skip the load balancer and are dropped"
	advice := "Upgrade the cloud controller to one that sets ipMode Proxy, or set enable-ingress-hostname=true in cloud.conf."
}

# With serial calls, the controller never sets a member's monitor port.
_fix(key, differences) := {"advice": "With provider-requires-serial-api-calls, use the traffic policy Cluster or no health monitor."} if {
	controller.option("provider-requires-serial-api-calls") == true
	every difference in differences {
		startswith(difference[1], "members have no monitor port")
	}
} else := sync.fix(key)

_built := {key: service |
	some key, _ in loadbalancers.of_service
	service := services.handled[key]
	not service.metadata.deletionTimestamp
	not key in services.unfinished
}

_warning(key, id, cause, message, advice) := {
	"subject": services.ref(key), "key": id, "severity": "warning",
	"cause": cause, "message": message, "advice": advice,
}

_subnet_label(id) := label if {
	label := cloud.label(cloud.subnets[id])
} else := id

_differences(key, service, backend) := array.flatten([
	[text | text := _listener_protocol(service, backend)],
	[text | text := _pool_protocol(service, backend.pool)],
	[text | text := _monitor_port(service, backend.pool)],
	[text | requests.provider(key) != "ovn"; text := _ranges(service, backend.listener)],
])

# A cloud.conf that cannot be read may ask for TLS termination, so such a listener is never wrong.
_listener_protocol(service, backend) := $"the listener's protocol is {backend.listener.protocol}, and the Service asks for {wanted}" if {
	wanted := requests.listener_protocol(service, backend.port)
	wanted in {"HTTP", "TERMINATED_HTTPS"}
	not backend.listener.protocol in {wanted, "TERMINATED_HTTPS"}
}

_pool_protocol(service, pool) := $"the pool's protocol is {pool.protocol}, and the annotation proxy-protocol asks for {wanted}" if {
	wanted := requests.proxy_protocol(service)
	pool.protocol != wanted
} else := $"the pool's protocol is {pool.protocol}, but the Service does not ask for the PROXY protocol" if {
	startswith(pool.protocol, "PROXY")
	not requests.proxy_protocol(service)
}

# An HTTP monitor asks kube-proxy whether the node has a pod. Sent to the node port, the request goes to the application.
_monitor_port(service, pool) := $"members have {_monitor_ports(wrong)}, and the Service's health-check port is {wanted}" if {
	service.spec.externalTrafficPolicy == "Local"
	wanted := service.spec.healthCheckNodePort
	_monitors[pool.healthmonitor_id].type == "HTTP"
	wrong := {kind.monitor_port | some kind, _ in pool_members.addresses_by_kind[pool.id]} - {wanted}
	count(wrong) > 0
} else := $"members have {_monitor_ports(wrong)}, but the Service has no health-check port" if {
	service.spec.externalTrafficPolicy == "Cluster"
	is_string(pool.healthmonitor_id)
	wrong := {kind.monitor_port | some kind, _ in pool_members.addresses_by_kind[pool.id]; kind.monitor_port != kind.protocol_port} - {null}
	count(wrong) > 0
}

_monitor_ports(ports) := "no monitor port" if {
	null in ports
} else := $"monitor port {min(ports)}"

_monitors := {monitor.id: monitor | some monitor in input.openstack.healthmonitors}

_ranges(service, listener) := $"the listener allows {_clients(allowed)}, and the Service allows {_clients(wanted)}" if {
	allowed := requests.restrictions(listener.allowed_cidrs)
	wanted := requests.restrictions(requests.source_ranges(service))
	allowed != wanted
	_merged(allowed) != _merged(wanted)
}

_merged(ranges) := [merged |
	some family in [4, 6]
	some merged in ip.merge([range | some range in ranges; ip.family(range) == family])
]

_clients(ranges) := "every client" if {
	count(ranges) == 0
} else := lists.brief(ranges, 2)
