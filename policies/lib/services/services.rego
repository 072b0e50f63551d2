# METADATA
# title: Services that ask for a load balancer
# description: Every index is keyed by "namespace/name".
package lib.services

# METADATA
# description: Every Service.
by_key := {key(service): service | some service in input.kubernetes.services}

# METADATA
# description: The Services that the cloud controller serves. They have type LoadBalancer and no `loadBalancerClass`.
handled := {name: service |
	some name, service in by_key
	service.spec.type == "LoadBalancer"
	not service.spec.loadBalancerClass
}

# METADATA
# description: The "namespace/name" of a Kubernetes object.
key(resource) := $"{resource.metadata.namespace}/{resource.metadata.name}"

# METADATA
# description: The annotation of that name under `loadbalancer.openstack.org/`. Undefined if missing or empty.
annotation(service, name) := value if {
	value := service.metadata.annotations[$"loadbalancer.openstack.org/{name}"]
	value != ""
}

# METADATA
# description: A Service as a finding's subject or an action's target.
ref(name) := {"kind": "Service", "namespace": split(name, "/")[0], "name": split(name, "/")[1]}

# METADATA
# description: The set of Services in `handled` that show no address and are not being deleted.
pending := {name |
	some name, service in handled
	not service.metadata.deletionTimestamp
	not has_address(service)
}

# METADATA
# description: The set of Services in `pending` whose load balancer a controller has begun to build, and has not finished.
unfinished := {name | some name in pending; "service.kubernetes.io/load-balancer-cleanup" in handled[name].metadata.finalizers}

# METADATA
# description: The status of a Service or an Ingress shows an IP address or a host name.
has_address(resource) if {
	some entry in resource.status.loadBalancer.ingress
	concat("", [object.get(entry, "ip", ""), object.get(entry, "hostname", "")]) != ""
}

# METADATA
# description: The Ingresses that the Octavia Ingress controller serves.
ingresses := {key(ingress): ingress | some ingress in input.kubernetes.ingresses; _for_octavia(ingress)}

_for_octavia(ingress) if ingress.metadata.annotations["kubernetes.io/ingress.class"] == "openstack"

_for_octavia(ingress) if ingress.spec.ingressClassName == "openstack"

# METADATA
# description: The command that changes a Service's annotations. Each change is "NAME=VALUE", or "NAME-" to remove one.
annotate(key, changes) := array.flatten([
	["kubectl", "annotate", "service", ["-n", ref(key).namespace]],
	["--overwrite" | contains(concat("", changes), "=")],
	["--", ref(key).name],
	changes,
])
