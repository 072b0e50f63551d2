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
