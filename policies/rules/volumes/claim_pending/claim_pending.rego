# METADATA
# title: Every Cinder claim gets its volume
# description: >-
#   Finds a PersistentVolumeClaim for Cinder that is still Pending after the grace period. It quotes the last Warning Event, and names
#   a quota, a zone or a failed volume that explains it. A claim that waits for its first pod is not reported.
# custom:
#   severity: error
#   requires: []
#   optional: [kubernetes.*, openstack.*]
#   why: The pod that needs the claim stays Pending.
#   fix: Correct what the finding quotes. The CSI driver then tries again by itself.
package rules.volumes.claim_pending

import data.lib.cloud
import data.lib.events
import data.lib.internal.lists
import data.lib.internal.quotas
import data.lib.internal.storage
import data.lib.internal.symptom
import data.lib.lifecycle
import data.lib.suggest
import data.lib.volumes

findings contains _unless_new(claim, failures, symptom.quoting(symptom.last_event(failures), finding)) if {
	some claim in input.kubernetes.persistentvolumeclaims
	object.get(claim, ["status", "phase"], "Pending") == "Pending"
	not claim.metadata.deletionTimestamp
	failures := events.of("PersistentVolumeClaim", claim)
	_waits_for_cinder(claim, failures)
	causes := _causes(claim)
	since := claim.metadata.creationTimestamp

	finding := {
		"subject": symptom.ref("PersistentVolumeClaim", claim),
		"cause": "The claim has no volume",
		"message": concat("; ", array.concat([$"it has been Pending{symptom.since(since)}"], [cause.text | some cause in causes])),
		"evidence": {"since": since, "storage_class": object.get(claim.spec, "storageClassName", "")},
		"advice": array.concat(
			[cause.advice | some cause in causes],
			[suggest.command("To see all Events:", suggest.describe("pvc", claim.metadata))],
		),
		"caused_by": array.concat([link | some cause in causes; some link in cause.links], storage.driver_links({"controller"})),
	}
}

_classes := {class.metadata.name: class | some class in input.kubernetes.storageclasses}

_class(claim) := _classes[claim.spec.storageClassName]

_waits_for_cinder(claim, failures) if {
	_for_cinder(claim)
	not _waits_for_a_pod(claim, failures)
}

_waits_for_cinder(claim, _) if volumes.persistent[claim.spec.volumeName]

_for_cinder(claim) if _class(claim).provisioner in storage.cinder

_for_cinder(claim) if {
	some key in ["volume.kubernetes.io/storage-provisioner", "volume.beta.kubernetes.io/storage-provisioner"]
	claim.metadata.annotations[key] in storage.cinder
}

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
} else := finding

# Each cause is {"text", "advice", "links"}.
_causes(claim) := found if {
	found := [{"text": text, "advice": advice, "links": [{"rule": "volumes/stuck", "subject": cloud.ref("Volume", volume)}]} |
		some volume in _volumes(claim)
		text := $"its volume {volume.id} has the status {volume.status}"
		advice := suggest.command(
			$"Read Cinder's reason, in the row of volume {volume.id}:",
			["openstack", "volume", "message", "list", ["--os-volume-api-version", "3.3"]],
		)
	]
	found != []
} else := [] if {
	claim.spec.volumeName != ""
} else := array.flatten([_over_quota(claim), _too_large(claim), _no_zone(claim), _no_driver(claim)])

_size(claim) := ceil(units.parse($"{quantity}") / 1073741824) if quantity := claim.spec.resources.requests.storage

_over_quota(claim) := [{"text": shortage.text, "advice": advice, "links": quotas.links([shortage])} |
	suffixes := {""} | {$"_{type}" | type := _class(claim).parameters.type}
	needs := {$"{name}{suffix}": amount | some name, amount in {"volumes": 1, "gigabytes": _size(claim)}; some suffix in suffixes}
	some shortage in quotas.shortages(needs)
	advice := quotas.advice(shortage.quota)
]

_too_large(claim) := [{"text": text, "advice": "Ask for less, or ask an admin to raise the quota.", "links": []} |
	some quota in input.openstack.volume_quotas
	quota.id == "per_volume_gigabytes"
	quota.limit >= 0
	_size(claim) > quota.limit
	text := $"it asks for {_size(claim)} GiB, and the quota per_volume_gigabytes allows {quota.limit}"
]

_no_zone(claim) := [{"text": text, "advice": "Correct allowedTopologies in a new StorageClass, or add a Node there.", "links": []} |
	expressions := [expression | some term in _class(claim).allowedTopologies; some expression in term.matchLabelExpressions]
	allowed := {value | some expression in expressions; some value in expression.values}
	count(allowed) > 0
	count(allowed & union({storage.label_values(expression.key) | some expression in expressions})) == 0
	text := $"its StorageClass allows only zone {lists.brief(allowed, 3)}, where there is no Node"
]

_no_driver(claim) := [{"text": text, "advice": advice, "links": storage.driver_links({"node"})} |
	name := claim.metadata.annotations["volume.kubernetes.io/selected-node"]
	storage.lacks_driver(name)
	text := $"the Cinder CSI driver is not registered on node {name}"
	advice := "Check that the driver's node plugin runs on that Node, and read its log."
]
