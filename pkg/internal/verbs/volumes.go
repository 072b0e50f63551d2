package verbs

import (
	"context"
	"net/http"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const lostData = "deleted data cannot be brought back"

var volumes = resource[shapes.Volume]{
	kind: "Volume", read: readByID(volumeService, "volumes", "volume"),
	busy: func(volume *shapes.Volume) string { return ifDeleting(volume.Status) },
}

var volumeSnapshots = resource[shapes.VolumeSnapshot]{
	kind: "VolumeSnapshot", read: readByID(volumeService, "snapshots", "snapshot"),
	busy: func(copied *shapes.VolumeSnapshot) string { return ifDeleting(copied.Status) },
}

func ifDeleting(status string) string {
	if status == "deleting" {
		return status
	}
	return ""
}

func unlessIdle(status string) string {
	if status == "available" || status == "error" || status == "deleting" {
		return ""
	}
	return "it is " + status
}

// claim is a parameter of the deletions that cannot go by a mark alone, since marks are copied and overwritten.
type claim struct {
	// Claimed says that the user gave --claim for the resource.
	Claimed bool `json:"claimed,omitzero"`
}

// unless returns the doubt, with the next step, if the user has not settled it.
func (c claim) unless(doubt, id string) string {
	if c.Claimed {
		return ""
	}
	return doubt + "; if it is this cluster's and is no longer needed, give --claim " + id
}

const csiMark = "cinder.csi.openstack.org/cluster"

// A backup carries the metadata of its volume, so a restored copy has the driver's mark too.
func volumeToKeep(volume *shapes.Volume, p claim) string {
	if reason := volumeInUse(volume); reason != "" || volume.Metadata["src_backup_id"] == "" {
		return reason
	}
	return p.unless("it was restored from a backup", volume.ID)
}

func snapshotToKeep(copied *shapes.VolumeSnapshot, p claim) string {
	_, marked := copied.Metadata[csiMark]
	if reason := unlessIdle(copied.Status); reason != "" || marked {
		return reason
	}
	return p.unless("the Cinder CSI driver did not make this snapshot", copied.ID)
}

func volumeInUse(volume *shapes.Volume) string {
	if _, marked := volume.Metadata[csiMark]; !marked {
		return "the Cinder CSI driver did not make it"
	}
	if len(volume.Attachments) > 0 {
		return "it is attached"
	}
	return unlessIdle(volume.Status)
}

// Without `cascade`, Cinder itself refuses a volume that has gained a snapshot.
var deleteVolume = &definition[shapes.Volume, claim]{
	about: about{
		name: "volume.delete", summary: "Deletes a volume of the Cinder CSI driver that has no attachment and no snapshot.",
		sign: Removes, stage: stageDeleteVolume, deletes: true, gates: []string{DeleteVolumes}, irreversible: lostData,
	},
	on:       volumes,
	describe: func(claim) string { return "delete, with its data" },
	guard:    volumeToKeep,
	obstacle: func(state *snapshot.Snapshot, volume *shapes.Volume, _ claim) string {
		if mentions(state.Items("openstack.volume_snapshots"), `"`+volume.ID+`"`) {
			return "it has a snapshot"
		}
		return ""
	},
	relations: func(volume *shapes.Volume, _ claim) Relations {
		return Relations{Awaits: []string{"volume/" + volume.ID}}
	},
	effect: removeTarget[shapes.Volume, claim],
	write: func(ctx context.Context, clients *Clients, target object[shapes.Volume], _ []claim) error {
		return clients.deleteInCinder(ctx, "volumes", target.ref.ID)
	},
}

var deleteVolumeSnapshot = &definition[shapes.VolumeSnapshot, claim]{
	about: about{
		name: "volume-snapshot.delete", summary: "Deletes a snapshot of a volume that could itself be deleted.",
		sign: Removes, stage: stageDeleteVolumeSnapshot, deletes: true, gates: []string{DeleteVolumes}, irreversible: lostData,
	},
	on:       volumeSnapshots,
	describe: func(claim) string { return "delete, with its data" },
	guard:    snapshotToKeep,
	relations: func(copied *shapes.VolumeSnapshot, _ claim) Relations {
		return Relations{Provides: []string{"volume/" + copied.VolumeID}}
	},
	effect: removeTarget[shapes.VolumeSnapshot, claim],
	write: func(ctx context.Context, clients *Clients, target object[shapes.VolumeSnapshot], _ []claim) error {
		var volume shapes.Volume
		raw, err := volumes.read(ctx, clients, snapshot.Ref{ID: target.value.VolumeID})
		if err == nil {
			err = shapes.Decode(raw, &volume)
		}
		if err != nil {
			return unsent(err)
		}
		if reason := volumeInUse(&volume); reason != "" {
			return refuse("its volume %s stays: %s", volume.ID, reason)
		}
		return clients.deleteInCinder(ctx, "snapshots", target.ref.ID)
	},
}

func (c *Clients) deleteInCinder(ctx context.Context, collection, id string) error {
	_, err := c.OpenStack.Do(ctx, Request{Service: volumeService, Method: http.MethodDelete, Path: pathOf(collection, id)})
	return err
}
