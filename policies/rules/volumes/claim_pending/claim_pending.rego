# METADATA
# title: Every Cinder or Manila claim gets its volume
# description: >-
#   Finds a PersistentVolumeClaim for Cinder or Manila that is still Pending after the grace period. It quotes the last Warning Event,
#   and names a class, type, zone, quota, failed volume or silent driver.
#   A claim that waits for its first pod or a populator is no error.
# custom:
#   severity: error
#   requires: []
#   optional: [kubernetes.*, openstack.*]
#   why: The pod that needs the claim stays Pending.
#   fix: Correct what the finding quotes. The CSI driver then tries again by itself.
package rules.volumes.claim_pending

import data.lib.events
import data.lib.internal.logs
import data.lib.internal.workloads
import data.lib.lifecycle
import data.lib.suggest
import data.lib.symptom
import data.lib.volumes

findings contains _unless_new(claim, failures, symptom.explaining(causes, quotes, finding)) if {
	some claim in input.kubernetes.persistentvolumeclaims
	object.get(claim, ["status", "phase"], "Pending") == "Pending"
	not claim.metadata.deletionTimestamp
	failures := events.of("PersistentVolumeClaim", claim)
	_waits_for_openstack(claim, failures)
	names := {$"{claim.metadata.namespace}/{claim.metadata.name}", "sidecar:provisioner"} | {$"pvc-{uid}" | uid := claim.metadata.uid}
	quotes := logs.behind(symptom.last_event(failures), $"{_service(claim)} CSI controller plugin", names)
	causes := _causes(claim, quotes)
	since := claim.metadata.creationTimestamp

	finding := {
		"subject": symptom.ref("PersistentVolumeClaim", claim),
		"cause": "The claim has no volume",
		"message": $"it has been Pending{symptom.since(since)}",
		"evidence": {"since": since, "storage_class": object.get(claim.spec, "storageClassName", "")},
		"advice": array.flatten([_unchecked(claim, causes), suggest.command("To see all Events:", suggest.describe("pvc", claim.metadata))]),
		"caused_by": workloads.links({$"{_service(claim)} CSI controller plugin"}),
		"ruled_out": object.union(logs.ruled_out($"{_service(claim)} CSI controller plugin"), {"": _looked_at(claim)}),
	}
}

_classes := {class.metadata.name: class | some class in input.kubernetes.storageclasses}

_class(claim) := _classes[claim.spec.storageClassName]

_waits_for_openstack(claim, failures) if {
	_driver(claim)
	not _waits_for_a_pod(claim, failures)
}

_waits_for_openstack(claim, _) if volumes.persistent[claim.spec.volumeName]

_waits_for_openstack(claim, _) if _no_class(claim) != []

# The name of the claim's driver, if that is one of OpenStack's.
_driver(claim) := [name | some name in candidates; regex.match(_drivers, name)][0] if {
	candidates := array.concat([name | name := _class(claim).provisioner], [name |
		some key, name in claim.metadata.annotations
		key in {"volume.kubernetes.io/storage-provisioner", "volume.beta.kubernetes.io/storage-provisioner"}
	])
}

_drivers := `cinder|manila|openstack`

_service(claim) := "Manila" if {
	contains(_driver(claim), "manila")
} else := "Cinder"

# After some failures the provisioner removes the selected Node, so that the scheduler chooses again.
_waits_for_a_pod(claim, failures) if {
	_class(claim).volumeBindingMode == "WaitForFirstConsumer"
	not claim.metadata.annotations["volume.kubernetes.io/selected-node"]
	failures == []
}

# The driver names a volume after its claim's UID.
_volumes(claim) := object.get(_volumes_named, $"pvc-{claim.metadata.uid}", [])

_volumes_named := {name: found |
	some name in {volume.name | some volume in input.openstack.volumes}
	found := [volume | some volume in input.openstack.volumes; volume.name == name]
}

# An old claim may only now have got its first pod.
_unless_new(claim, failures, finding) := lifecycle.in_transition("the claim was created a moment ago", finding) if {
	lifecycle.recent(claim.metadata.creationTimestamp)
} else := lifecycle.in_transition("its volume was created a moment ago", finding) if {
	failures == []
	some volume in _volumes(claim)
	lifecycle.recent(volume.created_at)
} else := lifecycle.in_transition($"the populator of {source.kind} {source.name} fills its volume", finding) if {
	failures == []
	source := claim.spec.dataSourceRef
	not source.kind in {"PersistentVolumeClaim", "VolumeSnapshot"}
} else := finding
