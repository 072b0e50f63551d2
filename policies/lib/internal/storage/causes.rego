# Why a volume is not attached, mounted, grown or deleted. Each cause is {"text", "advice", "links"}, as `symptom.explaining` takes them.
package lib.internal.storage

import data.lib.cloud
import data.lib.events
import data.lib.failures
import data.lib.internal.logs
import data.lib.internal.quotas
import data.lib.lists
import data.lib.nodes
import data.lib.suggest
import data.lib.volumes

cause(text, advice) := {"text": text, "advice": advice, "links": []}

# The size that a claim asks for, in GiB.
size(claim) := ceil(units.parse($"{quantity}") / 1073741824) if quantity := claim.spec.resources.requests.storage

# The quotas that have no room for more volumes and GiB, given the set of the volume's type, which may be empty.
over_quota(needs, types) := [{"text": shortage.text, "advice": shortage.advice, "links": quotas.links([shortage])} |
	suffixes := {""} | {$"_{type}" | some type in types}
	wanted := {$"{name}{suffix}": amount | some name, amount in needs; some suffix in suffixes}
	some shortage in quotas.shortages(wanted)
]

too_large(claim) := [cause(text, "Ask for less, or ask an admin to raise the quota.") |
	some quota in input.openstack.volume_quotas
	quota.id == "per_volume_gigabytes"
	quota.limit >= 0
	size(claim) > quota.limit
	text := $"it asks for {size(claim)} GiB, and the quota per_volume_gigabytes allows {quota.limit}"
]

not_attached(id, node) := array.flatten([_held_elsewhere(id, node), _locked(node), not_mounted(node)])

not_detached(node) := _locked(node)

not_mounted(node) := [{"text": text, "advice": advice, "links": driver_links({"node"})} |
	lacks_driver(node)
	[why, advice] := _why_unregistered(node)
	text := $"the Cinder CSI driver is not registered on node {node}{why}"
]

_why_unregistered(node) := [$`, where its pod says "{reason}"`, $"{row.cause}. {row.fix}"] if {
	quote := logs.on_node("Cinder CSI node plugin", node)[0]
	row := failures.match(quote.text)
	reason := events.reason(quote.text)
} else := ["", "Check that the driver's node plugin runs on that Node, with the kubelet's real root directory."]

not_grown(id, claim) := found if {
	volume := volumes.by_id[id]
	more := size(claim) - volume.size
	more > 0
	found := array.concat(over_quota({"gigabytes": more}, {type | type := volume.volume_type}), too_large(claim))
} else := [cause(text, advice)] if {
	volumes.by_id[id].size >= size(claim)
	text := $"Cinder has already grown the volume to {volumes.by_id[id].size} GiB, and the driver keeps asking for that size"
	advice := "Upgrade the CSI driver, which then takes the resize as done. Or ask for a slightly larger size."
} else := []

not_deleted(id) := array.concat(_has_snapshots(id), _still_attached(id))

_held_elsewhere(id, node) := [cause(text, _sharing_advice(id)) |
	volumes.by_id[id].multiattach == false
	places := volumes.cinder_places(id)
	count(places) > 0
	not nodes.server_id[node] in places
	text := $"the volume is attached to {volumes.place_label(min(places))}, and its type does not allow a second server"
]

_sharing_advice(id) := "ReadWriteMany needs a multiattach type and volumeMode Block, or Manila. Until then, keep the pods on one Node." if {
	some mode in volumes.persistent[volumes.users[id][0]].spec.accessModes
	endswith(mode, "Many")
} else := "Stop the pod there. A Deployment with such a volume needs the strategy Recreate."

_locked(node) := [cause($"the server of node {node} is locked", advice) |
	server := nodes.server[node]
	server.locked == true
	advice := suggest.command("Ask whoever locked the server, and then:", ["openstack", "server", "unlock", "--", server.id])
]

_has_snapshots(id) := [cause(text, advice) |
	found := {cloud.label(snapshot) | some snapshot in input.openstack.volume_snapshots; snapshot.volume_id == id}
	count(found) > 0
	text := $"Cinder deletes no volume that has snapshots, and it has {lists.brief(found, 3)}"
	advice := suggest.command(
		"Delete the snapshots, through their VolumeSnapshots if they have any:",
		["openstack", "volume", "snapshot", "list", ["--volume", id]],
	)
]

_still_attached(id) := [cause(text, advice) |
	label := volumes.place_label(min(volumes.cinder_places(id)))
	text := $"the volume is still attached to {label}"
	advice := "Stop whatever uses the volume there, and detach the volume in Nova."
]
