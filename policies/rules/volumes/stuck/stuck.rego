# METADATA
# title: No volume of the cluster is stuck
# description: |
#   Finds a volume that is `reserved`, `attaching`, `detaching` or in an error state past the grace period.
#   It judges those that a PersistentVolume uses, and those that `--csi-cluster-id` or `--claim` make this cluster's.
# custom:
#   severity: error
#   requires: [kubernetes.persistentvolumes, openstack.servers]
#   optional: [openstack.volumes]
#   why: Cinder refuses to attach, detach or grow a volume in these states, so its pod cannot start or move.
#   fix: Read Cinder's messages for the volume. Resetting its state usually takes an admin.
package rules.volumes.stuck

import data.lib.cloud
import data.lib.lifecycle
import data.lib.settings
import data.lib.sources
import data.lib.volumes

not_applicable if not _may_own_volumes

not_applicable if sources.state("openstack.volumes") == "absent"

findings contains _unless_recent(since, finding) if {
	some id, owner in volumes.ours
	volume := volumes.by_id[id]
	_stuck(volume)
	since := _since(volume)

	finding := {
		"subject": cloud.ref("Volume", volume),
		"cause": "The volume is stuck in a state that blocks attaching and detaching",
		"message": $"its status is {volume.status}, unchanged since {time.format(lifecycle.time_ns(since))}",
		"evidence": {"status": volume.status, "since": since, "ours_because": owner},
		"advice": $"Find out why, and have an admin reset its state: openstack volume show {id}",
	}
}

skipped contains sources.problem("openstack.volumes") if {
	_may_own_volumes
	sources.unknown("openstack.volumes")
}

_may_own_volumes if count(volumes.persistent) + count(settings.claims) > 0

_may_own_volumes if settings.cluster.csi_cluster_id

_stuck(volume) if startswith(volume.status, "error")

_stuck(volume) if volume.status in {"attaching", "detaching"}

# The volume of a shelved server stays reserved until the server is unshelved.
_stuck(volume) if {
	volume.status == "reserved"
	not "SHELVED_OFFLOADED" in {cloud.servers[place].status | some place in volumes.nova_places(volume.id)}
}

_since(volume) := volume.updated_at if {
	is_string(volume.updated_at)
} else := volume.created_at

_unless_recent(since, finding) := lifecycle.in_transition("the volume changed a moment ago", finding) if {
	lifecycle.recent(since)
} else := finding
