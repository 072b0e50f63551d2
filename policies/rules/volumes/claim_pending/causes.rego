# Why a claim gets no volume. Each cause is {"text", "advice", "links"}.
package rules.volumes.claim_pending

import data.lib.cloud
import data.lib.internal.quotas
import data.lib.internal.storage
import data.lib.internal.workloads
import data.lib.lists
import data.lib.sources
import data.lib.suggest

_causes(claim, failures) := found if {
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
} else := found if {
	_service(claim) == "Cinder"
	found := array.flatten([_over_quota(claim), _too_large(claim), _no_zone(claim), _no_driver(claim)])
	found != []
} else := [_silence(claim) | failures == []; sources.complete("kubernetes.events")]

# A provisioner that works on a claim writes a Warning Event at each failure, at least every five minutes.
_silence(claim) := {"text": text, "advice": advice, "links": workloads.links({$"{_service(claim)} CSI node plugin"})} if {
	sources.complete("kubernetes.csinodes")
	count(input.kubernetes.csinodes) > 0
	endswith(_driver(claim), ".csi.openstack.org")
	not _driver(claim) in storage.registered
	text := $"no provisioner has answered, and the driver {_driver(claim)} is registered on no Node{_lacks_nfs(claim)}"
	advice := "Install the driver, and any driver that it mounts through. Check the name of the StorageClass's provisioner."
} else := {
	"text": $"no provisioner has answered for the {_service(claim)} CSI driver",
	"advice": "Check that the driver's controller plugin runs with its csi-provisioner container, and that it holds its lease.",
	"links": [],
}

_lacks_nfs(claim) := ", nor is nfs.csi.k8s.io, which it needs to start" if {
	startswith(_driver(claim), "nfs.manila.")
	not "nfs.csi.k8s.io" in storage.registered
} else := ""

_size(claim) := ceil(units.parse($"{quantity}") / 1073741824) if quantity := claim.spec.resources.requests.storage

_over_quota(claim) := [{"text": shortage.text, "advice": shortage.advice, "links": quotas.links([shortage])} |
	suffixes := {""} | {$"_{type}" | type := _class(claim).parameters.type}
	needs := {$"{name}{suffix}": amount | some name, amount in {"volumes": 1, "gigabytes": _size(claim)}; some suffix in suffixes}
	some shortage in quotas.shortages(needs)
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
