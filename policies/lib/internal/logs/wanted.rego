package lib.internal.logs

import data.lib.events
import data.lib.failures
import data.lib.internal.workloads
import data.lib.machines
import data.lib.services

# Whose logs the plugin is to read for this snapshot, and which lines it may keep.
default wanted := {}

wanted := {"workloads": _suspects, "signatures": signatures} if {
	count(_suspects) > 0
	signatures := [row.signature | some row in failures.table; row.class != "harmless"]
}

_suspects contains object.union(entry.ref, {"nodes": nodes}) if {
	some entry in workloads.controllers
	entry.role != "machine controller"
	not entry.management
	_has_symptom(entry)
	nodes := {node | endswith(entry.role, "node plugin"); some node in _mount_failures}
}

_suspects contains {"management": true} if _provider_has_symptom

_has_symptom(entry) if entry in (workloads.down | workloads.degraded)

_has_symptom(entry) if {
	entry.role == "cloud controller"
	_cloud_controller_is_awaited
}

_has_symptom(entry) if {
	entry.role == "Octavia Ingress controller"
	some ingress in services.ingresses
	not services.has_address(ingress)
}

_has_symptom(entry) if {
	endswith(entry.role, "CSI controller plugin")
	some driver in _awaited_drivers
	contains(driver, lower(split(entry.role, " ")[0]))
}

_has_symptom(entry) if {
	endswith(entry.role, "CSI node plugin")
	count(_mount_failures) > 0
}

_cloud_controller_is_awaited if count(services.pending) > 0

_cloud_controller_is_awaited if {
	some event in input.kubernetes.events
	event.reason in {"SyncLoadBalancerFailed", "UpdateLoadBalancerFailed", "FailedToCreateRoute"}
}

_cloud_controller_is_awaited if {
	some service in input.kubernetes.services
	service.metadata.deletionTimestamp
}

_cloud_controller_is_awaited if {
	some node in input.kubernetes.nodes
	some taint in node.spec.taints
	taint.key in {"node.cloudprovider.kubernetes.io/uninitialized", "node.kubernetes.io/network-unavailable"}
}

# Kubernetes sets the annotation only when the claim no longer waits for a pod.
_awaited_drivers contains driver if {
	some claim in input.kubernetes.persistentvolumeclaims
	claim.status.phase == "Pending"
	some key, driver in claim.metadata.annotations
	endswith(key, "kubernetes.io/storage-provisioner")
}

_awaited_drivers contains request.spec.attacher if {
	some request in input.kubernetes.volumeattachments
	_unanswered(request)
}

# A sidecar signs its Events with its driver's name.
_awaited_drivers contains event.source.component if {
	some event in input.kubernetes.events
	event.reason in {"ProvisioningFailed", "VolumeFailedDelete", "VolumeResizeFailed"}
}

_unanswered(request) if request.status.attached == false

_unanswered(request) if request.metadata.deletionTimestamp

# The names of the Nodes on which a driver has failed to mount a volume, or is needed and not registered.
_mount_failures contains event.source.host if {
	count(events.involved.Pod) > 0
	some event in input.kubernetes.events
	event.reason in {"FailedMount", "FailedMapVolume"}
	regex.match(`rpc error|csi\.openstack\.org`, event.message)
}

_mount_failures contains entry.metadata.name if {
	count(_awaited_nodes) > 0
	some entry in input.kubernetes.csinodes
	entry.metadata.name in _awaited_nodes
	not "cinder.csi.openstack.org" in {driver.name | some driver in entry.spec.drivers}
}

_awaited_nodes contains request.spec.nodeName if {
	some request in input.kubernetes.volumeattachments
	_unanswered(request)
}

_awaited_nodes contains claim.metadata.annotations["volume.kubernetes.io/selected-node"] if {
	some claim in input.kubernetes.persistentvolumeclaims
	claim.status.phase == "Pending"
}

_provider_has_symptom if {
	some entry in workloads.down
	entry.role == "machine controller"
}

_provider_has_symptom if {
	some machine in machines.by_key
	machine.api == "cluster-api"
	machine.node_ref == ""
}

_provider_has_symptom if count(machines.deleted_at) > 0

_provider_has_symptom if {
	cluster := machines.openstack_cluster
	object.get(cluster, ["status", "ready"], false) != true
}

_provider_has_symptom if {
	some condition in machines.openstack_cluster.status.conditions
	condition.status == "False"
	condition.type != "Paused"
}
