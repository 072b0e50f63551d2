# METADATA
# title: Every PersistentVolume's volume exists
# description: |
#   Finds a PersistentVolume whose volume Cinder no longer has, confirmed by reading its ID.
# custom:
#   severity: error
#   requires: [kubernetes.persistentvolumes]
#   optional: [openstack.volumes]
#   why: The data is gone, and a pod that uses the claim cannot start.
#   fix: Restore the data into a new volume, then delete the claim and the PersistentVolume.
package rules.volumes.missing

import data.lib.lifecycle
import data.lib.sources
import data.lib.suggest
import data.lib.volumes

not_applicable if count(volumes.persistent) == 0

not_applicable if sources.state("openstack.volumes") == "absent"

findings contains _unless_leaving(name, finding) if {
	some name, id in _unlisted
	sources.gone("Volume", id)
	not _other_region(name)

	finding := {
		"subject": volumes.ref(name),
		"cause": "The PersistentVolume's Cinder volume no longer exists",
		"message": $"its volume {id} no longer exists",
		"evidence": {"volume_id": id, "lookup": "not-found"},
		"advice": _advice(name),
	}
}

skipped contains sources.problem("openstack.volumes") if {
	count(volumes.persistent) > 0
	sources.unknown("openstack.volumes")
}

skipped contains $"Cinder did not say whether the volume of {name} exists; check again" if {
	some name, id in _unlisted
	not sources.gone("Volume", id)
	sources.lookup("Volume", id) != "found"
	not _other_region(name)
}

skipped contains $"some PersistentVolumes are in region {region}; check them with --os-region-name" if {
	some name, _ in _unlisted
	region := _other_region(name)
}

_unlisted := {name: id |
	sources.complete("openstack.volumes")
	some name, id in volumes.volume_id
	not volumes.by_id[id]
}

# Cinder answers 404 for a volume of another region.
_other_region(name) := min(regions) if {
	pv := volumes.persistent[name]
	keys := {"topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"}
	regions := {region | some region in object.filter(object.get(pv.metadata, "labels", {}), keys)} | {region |
		some term in pv.spec.nodeAffinity.required.nodeSelectorTerms
		some expression in term.matchExpressions
		expression.key in keys
		expression.operator == "In"
		some region in expression.values
	}
	count(regions) > 0
	input.cloud.region != ""
	not input.cloud.region in regions
}

_unless_leaving(name, finding) := lifecycle.in_transition("the PersistentVolume is being deleted", finding) if {
	_leaving(volumes.persistent[name])
} else := finding

_leaving(pv) if {
	pv.status.phase != "Bound"
	lifecycle.recent(pv.metadata.deletionTimestamp)
}

# The provisioner deletes the volume first and the PersistentVolume after it.
_leaving(pv) if {
	pv.status.phase == "Released"
	pv.spec.persistentVolumeReclaimPolicy == "Delete"
	lifecycle.recent(object.get(pv.status, "lastPhaseTransitionTime", input.takenAt))
}

_advice(name) := $"Restore the data of claim {volumes.claim(name)} into a new volume, then replace the claim." if {
	volumes.persistent[name].status.phase == "Bound"
	volumes.claim(name)
} else := suggest.command("No claim is bound to it:", ["kubectl", "delete", "persistentvolume", "--", name])
