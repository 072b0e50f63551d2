# METADATA
# title: Kubernetes, Nova and Cinder agree on where each volume is attached
# description: |
#   Finds a PersistentVolume whose volume is in different places according to its VolumeAttachments,
#   Nova's servers and Cinder's attachments. A multiattach or unbound volume may also be on servers outside the cluster.
#   It also finds a VolumeAttachment that has waited to attach or detach for longer than the grace period, and quotes its error.
# custom:
#   severity: error
#   requires: [kubernetes.persistentvolumes, kubernetes.nodes, openstack.servers]
#   optional: [kubernetes.volumeattachments, openstack.volumes]
#   why: A pod that needs the volume hangs in ContainerCreating, or runs on a disk that is no longer there.
#   fix: |
#     Stop the pod that uses the volume, then remove the record that is wrong: a VolumeAttachment,
#     Nova's attachment or Cinder's. The plugin detaches nothing, because it cannot see whether the disk is mounted.
package rules.volumes.attachment_mismatch

import data.lib.cloud
import data.lib.internal.logs
import data.lib.internal.storage
import data.lib.lifecycle
import data.lib.sources
import data.lib.suggest
import data.lib.symptom
import data.lib.volumes

not_applicable if count(volumes.persistent) == 0

not_applicable if sources.state("openstack.volumes") == "absent"

findings contains _unless_changing(id, symptom.explaining(_abandoned(id), quotes, finding)) if {
	some id, places in _disputed
	name := volumes.users[id][0]
	quotes := [quote | some request in volumes.requests[id]; _pending_since(request); some quote in _errors(request)]
	sides := {
		"kubernetes": volumes.kubernetes_places(id),
		"nova": volumes.nova_places(id),
		"cinder": volumes.cinder_places(id),
	}
	finding := {
		"subject": volumes.ref(name),
		"cause": "Kubernetes, Nova and Cinder disagree on where the volume is attached",
		"message": $"attached to {_list(sides.kubernetes)} in Kubernetes, {_list(sides.nova)} in Nova, {_list(sides.cinder)} in Cinder",
		"evidence": object.union(sides, {"volume_id": id, "status": volumes.by_id[id].status}),
		"advice": _advice(id, min(places)),
	}
}

# The three sides agree on such a volume, and each retry renews its time, so it never looks stuck either.
findings contains lifecycle.for_node(request.spec.nodeName, symptom.explaining(_obstacles(id, request), quotes, finding)) if {
	some id, requests in volumes.requests
	some request in requests
	since := _pending_since(request)
	not lifecycle.recent(since)
	not _disputed[id]
	quotes := logs.behind(_errors(request), "Cinder CSI controller plugin", {id, request.metadata.name, "sidecar:attacher"})
	finding := {
		"subject": volumes.ref(volumes.users[id][0]),
		"key": request.metadata.name,
		"cause": "Kubernetes cannot attach or detach the volume",
		"message": $"Kubernetes asked to {_step(request)} node {request.spec.nodeName} at {since}, and {_outcome(request)}{_zones(id, request)}",
		"evidence": {
			"volume_id": id, "status": object.get(volumes.by_id, [id, "status"], null),
			"volume_attachment": request.metadata.name,
		},
		"advice": suggest.command(
			"To see the request:",
			["kubectl", "describe", "volumeattachment", "--", request.metadata.name],
		),
		"caused_by": _causes(id, request.spec.nodeName),
		"ruled_out": object.union(logs.ruled_out("Cinder CSI controller plugin"), {
			"nodes/server-not-running": "the server's state",
			"volumes/disk-limit": "the number of disks", "volumes/node-id": "the CSINode's ID",
		}),
	}
}

skipped contains sources.problem(source) if {
	count(volumes.persistent) > 0
	some source in _unknown_sources
}

skipped contains $"cannot tell what Nova has at {label} for {name}; see the addresses rules" if {
	some id, places in _places
	not _disputed[id]
	some place in places
	_unseen(place)
	label := volumes.place_label(place)
	name := volumes.users[id][0]
}

_unknown_sources := {source |
	some source in ["kubernetes.volumeattachments", "openstack.volumes"]
	sources.unknown(source)
}

_places := {id: places |
	count(_unknown_sources) == 0
	some id, _ in volumes.users
	volumes.by_id[id]
	places := {place |
		some place in ((volumes.kubernetes_places(id) | volumes.nova_places(id)) | volumes.cinder_places(id))
		not _exempt(id, place)
	}
}

_disputed := {id: disputed |
	some id, places in _places
	not _on_unidentified_node(id)
	disputed := {place | some place in places; not _agreed(id, place)}
	count(disputed) > 0
}

_agreed(id, place) if {
	place in volumes.kubernetes_places(id)
	place in volumes.cinder_places(id)
	_nova_allows(id, place)
}

_nova_allows(id, place) if place in volumes.nova_places(id)

_nova_allows(_, place) if _unseen(place)

# Nova leaves the servers of a cell that is down out of its list.
_unseen(place) if {
	not cloud.servers[place]
	not sources.gone("Server", place)
}

# A Node without a providerID may be any of the servers that OpenStack names.
_on_unidentified_node(id) if {
	count(volumes.cinder_places(id)) > 0
	some place in volumes.kubernetes_places(id)
	startswith(place, "node/")
	volumes.node_at[place]
}

# Cinder shows the volume of a shelved server as reserved, with no attachment.
_exempt(_, place) if cloud.servers[place].status == "SHELVED_OFFLOADED"

_exempt(id, place) if {
	not volumes.node_at[place]
	not place in volumes.kubernetes_places(id)
	_may_be_elsewhere(id)
}

_may_be_elsewhere(id) if volumes.by_id[id].multiattach

_may_be_elsewhere(id) if {
	not volumes.requests[id]
	not "Bound" in {volumes.persistent[name].status.phase | some name in volumes.users[id]}
}

_unless_changing(id, finding) := lifecycle.in_transition(_transition(id), finding) if {
	_transition(id)
} else := finding

_transition(id) := "the volume is being attached or detached" if {
	not _overdue(id)
	_moving(id)
} else := min(reasons) if {
	reasons := {reason |
		some place in _disputed[id]
		reason := lifecycle.node_transition[volumes.node_at[place]]
	}
	count(reasons) > 0
}

_moving(id) if {
	some attachment in volumes.requests[id]
	lifecycle.recent(_pending_since(attachment))
}

_moving(id) if {
	volumes.by_id[id].status in {"reserved", "attaching", "detaching"}
	lifecycle.recent(volumes.by_id[id].updated_at)
}

# The three sides are not read at one instant, so a change of the last minute may show in only some.
_moving(id) if {
	lifecycle.recent(volumes.by_id[id].updated_at)
	lifecycle.now_ns - lifecycle.time_ns(volumes.by_id[id].updated_at) < 60000000000
}

# Each retry of a failing attach or detach renews the volume's time, but not the request's.
_overdue(id) if {
	some attachment in volumes.requests[id]
	since := _pending_since(attachment)
	not lifecycle.recent(since)
}

_step(attachment) := "detach it from" if {
	attachment.metadata.deletionTimestamp
} else := "attach it to"

_error(attachment) := attachment.status.detachError if {
	attachment.metadata.deletionTimestamp
} else := attachment.status.attachError if not attachment.metadata.deletionTimestamp

_outcome(attachment) := "that still fails" if {
	_error(attachment)
} else := "the CSI driver has not answered"

_errors(attachment) := [{"source": "The CSI driver", "text": error.message, "time": object.get(error, "time", null)} |
	error := _error(attachment)
	error.message != ""
]

# Most clouds attach across zones, so the zones are named only beside a failure.
_zones(id, attachment) := $"; the volume is in zone {zone} and the server in zone {server_zone}" if {
	not attachment.metadata.deletionTimestamp
	zone := volumes.by_id[id].availability_zone
	server_zone := cloud.servers[volumes.requested_place(attachment)]["OS-EXT-AZ:availability_zone"]
	zone != server_zone
} else := ""

_causes(id, node) := array.flatten([
	[{"rule": rule, "subject": {"kind": "Node", "name": node}} | some rule in ["addresses/server-gone", "volumes/disk-limit"]],
	[{"rule": "nodes/server-not-running", "subject": {"kind": "Node", "name": request.spec.nodeName}} | some request in volumes.requests[id]],
	[{"rule": "volumes/stuck", "subject": cloud.ref("Volume", volume)} | volume := volumes.by_id[id]],
	{"rule": "volumes/missing", "subject": volumes.ref(volumes.users[id][0])},
	storage.driver_links({"controller"}),
])

_pending_since(attachment) := since if {
	since := attachment.metadata.deletionTimestamp
} else := attachment.metadata.creationTimestamp if {
	not attachment.status.attached
}

_list(places) := "nothing" if count(places) == 0

_list(places) := concat(" and ", sort([volumes.place_label(place) | some place in places])) if count(places) > 0

_advice(id, place) := [] if {
	_abandoned(id) != []
} else := _correction(id, place)

_correction(id, place) := suggest.command("Stop the pod, then:", ["kubectl", "delete", "volumeattachment", "--", min(names)]) if {
	not place in volumes.nova_places(id)
	not place in volumes.cinder_places(id)
	names := {request.metadata.name | some request in volumes.requests[id]; volumes.requested_place(request) == place}
	count(names) > 0
} else := suggest.command(
	"When the volume is unmounted on that server, run:",
	["openstack", "server", "remove", "volume", "--", place, id],
) if {
	place in volumes.nova_places(id)
} else := suggest.command(
	"Nova has no such attachment. Ask an administrator to remove Cinder's record:",
	["openstack", "volume", "show", "--", id],
) if {
	place in volumes.cinder_places(id)
} else := "Stop the pod, so that Kubernetes attaches the volume again."
