# METADATA
# title: No volume of the cluster is stuck
# description: |
#   Finds a volume that has been in an error state, or in any other status than `available` and `in-use`, past the grace period.
#   Copying a large volume takes hours, so a backup, restore, upload, retype or migration is a warning, and an error only after a day.
#   It judges those that a PersistentVolume uses, and those that `--csi-cluster-id` or `--claim` make this cluster's.
# custom:
#   severity: error
#   requires: [kubernetes.persistentvolumes, openstack.servers]
#   optional: [openstack.volumes]
#   why: Cinder refuses to attach, detach or grow a volume in these states, so its pod cannot start or move.
#   fix: Read Cinder's messages for the volume. Resetting its state usually takes an admin.
package rules.volumes.stuck

import data.lib.cloud
import data.lib.internal.owners.claims
import data.lib.lifecycle
import data.lib.settings
import data.lib.sources
import data.lib.suggest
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
		"severity": _severity(volume.status, since),
		"cause": "The volume is stuck in a state that blocks attaching and detaching",
		"message": $"its status is {volume.status}, unchanged since {time.format(lifecycle.time_ns(since))}",
		"evidence": {"status": volume.status, "since": since, "ours_because": owner},
		"advice": _advice(volume),
	}
}

skipped contains sources.problem("openstack.volumes") if {
	_may_own_volumes
	sources.unknown("openstack.volumes")
}

_may_own_volumes if count(volumes.persistent) > 0

_may_own_volumes if claims.given

_may_own_volumes if settings.cluster.csi_cluster_id

_stuck(volume) if not volume.status in {"available", "in-use", "reserved"}

# The volume of a shelved server stays reserved until the server is unshelved.
_stuck(volume) if {
	volume.status == "reserved"
	not "SHELVED_OFFLOADED" in {cloud.servers[place].status | some place in volumes.nova_places(volume.id)}
}

_severity(status, since) := "warning" if {
	status in {"backing-up", "restoring-backup", "downloading", "uploading", "retyping", "maintenance"}
	lifecycle.now_ns - lifecycle.time_ns(since) < 86400000000000
} else := "error"

_since(volume) := volume.updated_at if {
	is_string(volume.updated_at)
} else := volume.created_at

_advice(volume) := suggest.command(
	"Someone has offered it to another project. To withdraw the offer, see:",
	["openstack", "volume", "transfer", "request", "list"],
) if {
	volume.status == "awaiting-transfer"
} else := suggest.command(
	"An unfinished attachment holds this status. If no server has the disk, ask an admin to delete that attachment:",
	["openstack", "volume", "attachment", "list", ["--os-volume-api-version", "3.27"], ["--volume-id", volume.id]],
) if {
	volume.status in {"reserved", "attaching"}
} else := suggest.command(
	"If Cinder no longer works on it, ask an admin to reset its status. To look at it:",
	["openstack", "volume", "show", "--", volume.id],
)

_unless_recent(since, finding) := lifecycle.in_transition("the volume changed a moment ago", finding) if {
	lifecycle.recent(since)
} else := finding
