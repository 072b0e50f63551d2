# The DaemonSets and Deployments that connect the cluster to OpenStack, and those that give Services addresses without it.

# METADATA
# custom:
#   optional: [kubernetes.cloud_controllers, kubernetes.daemonsets, kubernetes.*deployments, kubernetes.statefulsets]
package lib.internal.workloads

import data.lib.symptom

# The set of these workloads, each as {"role", "ref", "object"}. One of another management cluster also has "management".
controllers := {{"role": _role(kind, workload), "ref": symptom.ref(kind, workload), "object": workload} | some [kind, workload] in _all} | {
{"role": _provider_role(workload), "ref": symptom.ref("Deployment", workload), "object": workload, "management": true} |
	some workload in input.kubernetes.management_deployments
}

# The Deployments of Cluster API and of all its providers.
of_cluster_api := array.concat(
	[workload | some workload in input.kubernetes.management_deployments],
	[workload | some workload in input.kubernetes.deployments; workload.metadata.labels["cluster.x-k8s.io/provider"]],
)

# Those of `controllers` that have no ready pod.
down := {entry | some entry in controllers; is_down(entry.ref.kind, entry.object)}

# The node plugins of which only some pods are ready, outside a rollout.
degraded := {entry |
	some entry in controllers
	endswith(entry.role, "node plugin")
	status := entry.object.status
	status.numberReady > 0
	status.numberReady < status.desiredNumberScheduled
	status.updatedNumberScheduled == status.desiredNumberScheduled
}

# The DaemonSet or Deployment has no ready pod.
is_down(kind, workload) if {
	_observed(workload.status)

	# Kubernetes leaves out a count of zero.
	object.get(workload.status, {"DaemonSet": "numberReady", "Deployment": "readyReplicas", "StatefulSet": "readyReplicas"}[kind], 0) == 0
}

# An older snapshot has no status, and a status of only zeros has not been written yet.
_observed(status) if {
	some field in ["observedGeneration", "desiredNumberScheduled", "replicas", "unavailableReplicas"]
	status[field] > 0
}

# The links from a finding to the findings on the workloads with one of these roles.
links(roles) := [{"rule": "controllers/not-ready", "subject": entry.ref} | some entry in controllers; entry.role in roles]

# The name of a load balancer implementation other than OpenStack's that runs in the cluster.
other_load_balancer := min({name |
	some [_, workload] in _all
	some container in workload.spec.template.spec.containers
	some image, name in _other_load_balancers
	contains(container.image, image)
})

_other_load_balancers := {
	"metallb": "MetalLB", "kube-vip": "kube-vip", "klipper-lb": "ServiceLB", "purelb": "PureLB", "openelb": "OpenELB",
	"loxilb": "LoxiLB", "yawol": "yawol",
}

_all := array.flatten([
	[["DaemonSet", workload] | some workload in input.kubernetes.daemonsets],
	[["Deployment", workload] | some workload in input.kubernetes.deployments],
	[["StatefulSet", workload] | some workload in input.kubernetes.statefulsets],
])

_role(kind, workload) := "cloud controller" if {
	some known in input.kubernetes.cloud_controllers
	known.metadata.namespace == workload.metadata.namespace
	known.metadata.name == workload.metadata.name
} else := "cloud controller" if {
	_runs(workload, "openstack-cloud-controller-manager")
} else := "Octavia Ingress controller" if {
	_runs(workload, "octavia-ingress-controller")
} else := role if {
	role := _provider_role(workload)
} else := $"{driver} CSI {_parts[kind]} plugin" if driver := _driver(workload)

_provider_role(workload) := "machine controller" if {
	_runs(workload, "capi-openstack-controller")
} else := {
	"infrastructure-openstack": "machine controller",
	"cluster-api": "Cluster API controller",
}[workload.metadata.labels["cluster.x-k8s.io/provider"]]

_runs(workload, image) if {
	some container in workload.spec.template.spec.containers
	contains(container.image, image)
}

# OpenShift's images are named by digest, so there the workload's name tells.
_driver(workload) := name if {
	some driver, name in {"cinder": "Cinder", "manila": "Manila"}
	_is_driver(workload, driver)
}

_is_driver(workload, driver) if _runs(workload, $"{driver}-csi-plugin")

_is_driver(workload, driver) if {
	regex.match($`^openstack-{driver}-csi-(driver-)?(controller|node)(plugin)?$`, workload.metadata.name)
}

_parts := {"DaemonSet": "node", "Deployment": "controller", "StatefulSet": "controller"}

# The command that shows the log of a workload, given its reference.
log_command(ref) := ["kubectl", "logs", ["-n", ref.namespace], "--all-containers", "--", $"{lower(ref.kind)}/{ref.name}"]
