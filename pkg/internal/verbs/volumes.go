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

func volumeInUse(volume *shapes.Volume, _ noParams) string {
	if _, marked := volume.Metadata["cinder.csi.openstack.org/cluster"]; !marked {
		return "the Cinder CSI driver did not make it"
	}
	if len(volume.Attachments) > 0 {
		return "it is attached"
	}
	return unlessIdle(volume.Status)
}

// Without `cascade`, Cinder itself refuses a volume that has gained a snapshot.
var deleteVolume = &definition[shapes.Volume, noParams]{
	about: about{
		name: "volume.delete", summary: "Deletes a volume of the Cinder CSI driver that has no attachment and no snapshot.",
		sign: Removes, stage: stageDeleteVolume, deletes: true, gates: []string{DeleteVolumes}, irreversible: lostData,
	},
	on:       volumes,
	describe: func(noParams) string { return "delete, with its data" },
	guard:    volumeInUse,
	obstacle: func(state *snapshot.Snapshot, volume *shapes.Volume, _ noParams) string {
		if mentions(state.Items("openstack.volume_snapshots"), `"`+volume.ID+`"`) {
			return "it has a snapshot"
		}
		return ""
	},
	relations: func(volume *shapes.Volume, _ noParams) Relations {
		return Relations{Awaits: []string{"volume/" + volume.ID}}
	},
	effect: removeTarget[shapes.Volume, noParams],
	write: func(ctx context.Context, clients *Clients, target object[shapes.Volume], _ []noParams) error {
		return clients.deleteInCinder(ctx, "volumes", target.ref.ID)
	},
}

var deleteVolumeSnapshot = &definition[shapes.VolumeSnapshot, noParams]{
	about: about{
		name: "volume-snapshot.delete", summary: "Deletes a snapshot of a volume that could itself be deleted.",
		sign: Removes, stage: stageDeleteVolumeSnapshot, deletes: true, gates: []string{DeleteVolumes}, irreversible: lostData,
	},
	on:       volumeSnapshots,
	describe: func(noParams) string { return "delete, with its data" },
	guard:    func(copied *shapes.VolumeSnapshot, _ noParams) string { return unlessIdle(copied.Status) },
	relations: func(copied *shapes.VolumeSnapshot, _ noParams) Relations {
		return Relations{Provides: []string{"volume/" + copied.VolumeID}}
	},
	effect: removeTarget[shapes.VolumeSnapshot, noParams],
	write: func(ctx context.Context, clients *Clients, target object[shapes.VolumeSnapshot], _ []noParams) error {
		var volume shapes.Volume
		raw, err := volumes.read(ctx, clients, snapshot.Ref{ID: target.value.VolumeID})
		if err == nil {
			err = shapes.Decode(raw, &volume)
		}
		if err != nil {
			return unsent(err)
		}
		if reason := volumeInUse(&volume, noParams{}); reason != "" {
			return refuse("its volume %s stays: %s", volume.ID, reason)
		}
		return clients.deleteInCinder(ctx, "snapshots", target.ref.ID)
	},
}

func (c *Clients) deleteInCinder(ctx context.Context, collection, id string) error {
	_, err := c.OpenStack.Do(ctx, Request{Service: volumeService, Method: http.MethodDelete, Path: pathOf(collection, id)})
	return err
}
