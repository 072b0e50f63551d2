# What Cinder, Nova, Manila and their CSI drivers refuse for a volume.
package lib.failures

_volumes := [
	{
		"name": "volume-hidden", "class": "credentials", "found": "Volume",
		"signature": `Volume ([0-9a-f-]{36}) (?:could not be found|not found)`,
		"cause": "The controller cannot see a volume that exists, so it looks in another project or region",
		"fix": "Give the controller credentials for this project and region again. Do not delete the object.",
	},
	{
		"name": "volume-type", "class": "reference",
		"signature": `Volume type (with name )?\S+ could not be found|default volume type \S+ cannot be found`,
		"cause": "Cinder has no such volume type for this project",
		"fix": "Name another type, in a new StorageClass or machine template.",
		"command": ["openstack", "volume", "type", "list"],
	},
	{
		"name": "volume-zone", "class": "reference",
		"signature": `Availability zone '[^']*' is invalid`,
		"cause": "Cinder has no such availability zone",
		"fix": "Set the StorageClass parameter availability to a zone of Cinder. If Nova's zones differ, set ignore-volume-az in cloud.conf.",
		"command": ["openstack", "availability", "zone", "list", "--volume"],
	},
	{
		"name": "volume-type-zone", "class": "configuration",
		"signature": `Volume type is only supported in these availability zones`,
		"cause": "The volume type is not offered in that zone",
		"fix": "Choose another type, or limit the StorageClass to the zones in the message.",
	},
	{
		"name": "volume-too-large", "class": "quota",
		"signature": `is larger than maximum allowed limit`,
		"cause": "The volume is larger than the quota per_volume_gigabytes",
		"fix": "Ask for less, or ask an administrator to raise that quota.",
	},
	{
		"name": "volume-quota", "class": "quota",
		"signature": `exceeds allowed \S+ (gigabytes )?quota|Maximum number of (volumes|snapshots|backups|shares) allowed`,
		"cause": "A storage quota had no room",
		"fix": "Delete what you do not need, or ask an administrator to raise the quota in the message.",
	},
	{
		"name": "no-backend", "class": "capacity",
		"signature": `No valid backend was found`,
		"cause": "No back end of Cinder has room for that type and size",
		"fix": "Choose another type or zone, or ask the cloud's operator for capacity.",
	},
	{
		"name": "cross-zone", "class": "configuration",
		"signature": `not in the same availability_zone|availability zone between the server and its attached volumes`,
		"cause": "Nova does not attach a volume across availability zones",
		"fix": "Run the pod in the volume's zone. Give the StorageClass the mode WaitForFirstConsumer.",
	},
	{
		"name": "too-many-disks", "class": "capacity",
		"signature": `maximum allowed number of disk devices|No more available PCI slots`,
		"cause": "The server takes no more disks",
		"fix": "Set node-volume-attach-limit in cloud.conf to what the server takes, or use an image with virtio-scsi.",
	},
	{
		"name": "attached-elsewhere", "class": "conflict",
		"signature": `is already attached to instances|status must be available or downloading|Multi-Attach error`,
		"cause": "The volume is still attached to another server",
		"fix": "Stop the pod there, or wait until its Node lets go. Only a multiattach type serves two nodes.",
	},
	{
		"name": "volume-has-snapshots", "class": "conflict",
		"signature": `must not be migrating, attached, belong to a group, have snapshots`,
		"cause": "Cinder deletes no volume that has snapshots, is attached or is being moved",
		"fix": "Delete the volume's snapshots and clones first.",
		"command": ["openstack", "volume", "snapshot", "list"],
	},
	{
		"name": "volume-still-attached", "class": "conflict",
		"signature": `it's still attached to a node`,
		"cause": "The volume is still attached to a server",
		"fix": "Stop the pod that uses the volume. If there is none, detach the volume in Nova.",
	},
	{
		"name": "no-online-resize", "class": "unsupported",
		"signature": `online resize is not available|(Volume|volume) \S+ status must be (available|\S+available\S+) to extend`,
		"cause": "Cinder or the driver's settings do not allow an attached volume to grow",
		"fix": "Stop the pod until the volume has grown, or remove ignore-volume-microversion from cloud.conf.",
	},
	{
		"name": "volume-source", "class": "reference",
		"signature": `VolumeContentSource .* not found|Source Volume \S+ not found`,
		"cause": "The snapshot or volume that the claim copies does not exist",
		"fix": "Make the claim again with another dataSource.",
	},
	{
		"name": "volume-cloud", "class": "configuration",
		"signature": `specified cloud (\S+ )?undefined`,
		"cause": "The StorageClass's Secret names a cloud that the driver does not serve",
		"fix": "Make the Secret's key cloud the same as one of the driver's --cloud-name flags.",
	},
	{
		"name": "device-not-found", "class": "configuration",
		"signature": `Unable to find Device path for volume|failed to find device for the volumeID`,
		"cause": "The node does not show the disk under its volume's ID",
		"fix": "Check that /dev/disk/by-id has the disk. A VMware image needs disk.EnableUUID, and other images need udev.",
	},
	{
		"name": "driver-not-registered", "class": "configuration",
		"signature": `driver name \S+ not found in the list of registered CSI drivers|CSINode \S+ does not contain driver`,
		"cause": "The CSI driver is not registered on the node",
		"fix": "Run the driver's node plugin on that Node, with the kubelet's real root directory.",
	},
	{
		"name": "share-protocol", "class": "configuration",
		"signature": `share protocol mismatch`,
		"cause": "The share has another protocol than this Manila driver serves",
		"fix": "Use the StorageClass of the driver for that protocol.",
	},
	{
		"name": "share-type", "class": "reference",
		"signature": `Share type (with name )?\S+ could not be found`,
		"cause": "Manila has no such share type",
		"fix": "Name another type in a new StorageClass.",
		"command": ["openstack", "share", "type", "list"],
	},
]
