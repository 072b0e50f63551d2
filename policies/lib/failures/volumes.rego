# What Cinder, Nova, Manila, their CSI drivers and the kubelet refuse for a volume.
package lib.failures

_volumes := [
	{
		"name": "volume-hidden", "class": "credentials", "found": "Volume",
		"signature": `Volume ([0-9a-f-]{36}) (?:could not be found|not found)`,
		"cause": "The controller cannot see a volume that exists, so it looks in another project or region",
		"fix": "Give the controller credentials for this project and region again. Do not delete the object.",
	},
	{
		"name": "volume-source", "class": "reference",
		"signature": concat("|", [
			`VolumeContentSource .* not found|Source Volume \S+ not found|source snapshot \S+ not found`,
			`error getting (snapshot|PVC) .* not found`,
		]),
		"cause": "The snapshot or volume that the claim copies does not exist",
		"fix": "Make the claim again with another dataSource.",
	},
	{
		"name": "volume-gone", "class": "reference", "unless": "Volume",
		"signature": `\b[Vv]olume ([0-9a-f-]{36}) (?:could not be found|not found)`,
		"cause": "The volume no longer exists, or is in another project or region",
		"fix": "Restore the volume from a backup under a new PersistentVolume, or delete the claim.",
	},
	{
		"name": "volume-type", "class": "reference",
		"signature": `Volume type (with name )?\S+ could not be found|default volume type \S+ cannot be found`,
		"cause": "The controller found no such volume type",
		"fix": "Name another type, in a new StorageClass or machine template.",
		"command": ["openstack", "volume", "type", "list"],
	},
	{
		"name": "volume-zone", "class": "reference",
		"signature": `Availability zone '[^']*' is invalid`,
		"cause": "Cinder has no such availability zone",
		"fix": "Set the StorageClass parameter availability to a zone of Cinder. If Nova's zones differ, set ignore-volume-az in cloud.conf.",
		"cluster_api_fix": "Name a zone of Cinder, or none, as the volume's availabilityZone in a new machine template.",
		"command": ["openstack", "availability", "zone", "list", "--volume"],
	},
	{
		"name": "volume-type-zone", "class": "configuration",
		"signature": `Volume type is only supported in these availability zones`,
		"cause": "The volume type is not offered in that zone",
		"fix": "Choose another type, or limit the StorageClass to the zones in the message.",
	},
	{
		"name": "source-zone", "class": "configuration",
		"signature": `Volume must be in the same availability zone as the`,
		"cause": "Cinder copies a snapshot or volume only within its zone",
		"fix": "Run the pod in the source's zone, or restore from a snapshot of the type backup.",
	},
	{
		"name": "source-type", "class": "configuration",
		"signature": `Invalid volume_type provided: .*not compatible`,
		"cause": "Cinder cannot give a copy another volume type than its source has",
		"fix": "Use the StorageClass of the source.",
	},
	{
		"name": "source-size", "class": "configuration",
		"signature": concat("|", [
			`cannot be smaller than (the snapshot|original volume|the backup) size|is less than the size \d+ for the source snapshot`,
			`must be greater than or equal in size to the specified PVC`,
		]),
		"cause": "The claim is smaller than what it copies",
		"fix": "Make the claim again with at least the source's size.",
	},
	{
		"name": "source-not-ready", "class": "conflict",
		"signature": concat("|", [
			`snapshot \S+ is (not Ready|not bound|currently being deleted|in invalid state)|VolumeContentSource .* is not yet available`,
			`must have a status of Bound|claim in dataSource not bound`,
		]),
		"cause": "The snapshot or claim that the claim copies is not ready",
		"fix": "Read the status of the source. A VolumeSnapshot needs the snapshot controller and a VolumeSnapshotClass.",
	},
	{
		"name": "snapshot-in-use", "class": "configuration",
		"signature": `Volume \S+ status must be available, but current status is: in-use`,
		"cause": "Cinder takes no snapshot of an attached volume unless it is forced",
		"fix": "Set force-create to true in the VolumeSnapshotClass.",
	},
	{
		"name": "no-backups", "class": "unsupported",
		"signature": `Backups are not enabled in Cinder|Service cinder-backup could not be found`,
		"cause": "This cloud's Cinder has no backup service",
		"fix": "Use the type snapshot in the VolumeSnapshotClass.",
	},
	{
		"name": "volume-too-large", "class": "quota",
		"signature": `is larger than maximum allowed limit`,
		"cause": "The volume is larger than the quota per_volume_gigabytes",
		"fix": "Ask for less, or ask an administrator to raise that quota.",
	},
	{
		"name": "volume-quota", "class": "quota",
		"signature": concat("|", [
			`exceeds allowed .{0,60}quota|Maximum number of (volumes|snapshots|backups|shares) allowed`,
			`CreateVolume failed due to exceeded quota`,
		]),
		"cause": "A storage quota had no room",
		"fix": "Delete what you do not need, or ask an administrator to raise the quota in the message.",
	},
	{
		"name": "no-backend", "class": "capacity",
		"signature": `No valid backend was found|Could not find any available weighted backend`,
		"cause": "No back end of Cinder has room for that type and size",
		"fix": "Choose another type or zone, or ask the cloud's operator for capacity.",
	},
	{
		"name": "volume-encryption", "class": "permission",
		"signature": `Key manager error|Multiattach cannot be used with encrypted volumes|Unable to delete encryption key`,
		"cause": "Cinder cannot use the encrypted volume type for this user or volume",
		"fix": "Ask the cloud's operator for Barbican's role creator, or choose a type without encryption.",
	},
	{
		"name": "volume-twice", "class": "conflict",
		"signature": concat("|", [
			`Multiple volumes reported by Cinder with same name|Volume Already exists with same name`,
			`already exists, but is incompatible with the request`,
		]),
		"cause": "An earlier attempt has left a volume with the claim's name",
		"fix": "Delete the unused volumes that are named after the claim's UID, or make the claim again.",
	},
	{
		"name": "cross-zone", "class": "configuration",
		"signature": `not in the same availability_zone|availability zone between the server and its attached volumes`,
		"cause": "Nova does not attach a volume across availability zones",
		"fix": "Run the pod in the volume's zone. Give the StorageClass the mode WaitForFirstConsumer.",
	},
	{
		"name": "no-topology", "class": "configuration",
		"signature": concat("|", [
			`no topology key found on CSINode|no available topology found|were not found on any nodes`,
			`CSINode for selected node \S+ not found`,
		]),
		"cause": "The CSI driver has registered no zone for the Node",
		"fix": "Bring up the driver's node plugin on that Node. With --with-topology=false, switch topology off in csi-provisioner too.",
	},
	{
		"name": "topology-refused", "class": "configuration",
		"signature": `is not in (requisite|allowed topologies)|does not match topology keys from CSINode`,
		"cause": "The pod's Node is not in a zone that the StorageClass allows",
		"fix": "Correct allowedTopologies in a new StorageClass. The driver's key is topology.cinder.csi.openstack.org/zone.",
	},
	{
		"name": "program-missing", "class": "unsupported",
		"signature": `executable file not found in \$PATH`,
		"cause": "The image lacks a program that it has to run",
		"fix": "Use an image that has the program, such as another release of the driver.",
	},
	{
		"name": "topology-changed", "class": "conflict",
		"signature": `detected topology value collision`,
		"cause": "The Node's zone label differs from the zone that its server now has",
		"fix": "Remove the label in the message from the Node, and restart the driver's node plugin.",
	},
	{
		"name": "class-parameters", "class": "configuration",
		"signature": concat("|", [
			`invalid volume (parameters|context): |found unknown parameter key|secrets specified in parameters`,
			`which is not a valid (secret|namespace) name|invalid option \S+ for volume plugin`,
			`failed to resolve (anti-)?affinity.*(but got 404|Resource not found|failed to find object)`,
		]),
		"cause": "The StorageClass or PersistentVolume has a parameter that the driver refuses",
		"fix": "Correct the parameter in the message, in a new StorageClass.",
	},
	{
		"name": "claim-unsupported", "class": "unsupported",
		"signature": concat("|", [
			`claim Selector is not supported|block access type not allowed|volume cloning is not supported`,
			`must have the same volume mode for cloning|Selector is not supported for dynamic provisioning|CSI driver does not support `,
			`inline ephemeral volumes support is removed|volume mode \S+ not supported by driver|invalid AccessModes`,
		]),
		"cause": "The driver does not support what the claim or pod asks for",
		"fix": "Make the claim again without the field in the message.",
	},
	{
		"name": "too-many-disks", "class": "capacity",
		"signature": `maximum allowed number of disk devices|No more available PCI slots|No free disk device names`,
		"cause": "The server takes no more disks",
		"fix": "Set node-volume-attach-limit in cloud.conf to what the server takes, or use an image with virtio-scsi.",
		"cluster_api_fix": "Ask for fewer block devices in a new machine template, or use an image with virtio-scsi.",
	},
	{
		"name": "volume-failed", "class": "service",
		"signature": `status must be .*(status is:?|currently) '?error|volume is in Error State|(its|when) status is error`,
		"cause": "The volume is in an error state in Cinder",
		"fix": "Read Cinder's reason. Only the cloud's operator can reset the state.",
		"command": ["openstack", "volume", "message", "list", ["--os-volume-api-version", "3.3"]],
	},
	{
		"name": "volume-between-states", "class": "service",
		"signature": concat("|", [
			`(status is:?|currently) '?(reserved|attaching|detaching|creating|extending|maintenance)`,
			`Volume status must be 'in-use' and attach_status|must not be migrating before attach`,
		]),
		"cause": "Cinder has not finished an earlier change of the volume",
		"fix": "If the status stays, ask the cloud's operator to remove the half-made attachment and to reset the volume's state.",
	},
	{
		"name": "attached-elsewhere", "class": "conflict",
		"signature": concat("|", [
			`is already attached to instances|status must be available or downloading.*status is:? in-use|Multi-Attach error`,
			`volume \S+ already attached|is attached to a different (compute|instance)|volume \S+ status is in-use, not`,
		]),
		"cause": "The volume is still attached to a server",
		"fix": "Stop the pod there, or wait until its Node lets go. Only a multiattach type serves two nodes.",
	},
	{
		"name": "volume-not-available", "class": "conflict",
		"signature": `status must be available or downloading`,
		"cause": "Cinder attaches only a volume whose status is available",
		"fix": "Read the volume's status and attachments in Cinder. Only the cloud's operator can reset a status that stays.",
	},
	{
		"name": "attach-not-finished", "class": "service",
		"signature": concat("|", [
			`failed to (be attached|detach) within the al+ot+ed time|Device detach failed for|Unable to detach the device from the live`,
		]),
		"cause": "Nova accepts the request, but the server's host does not finish attaching or detaching the volume",
		"fix": "Read the failed action of the server. Its reason is in the log of that host, which the cloud's operator has.",
	},
	{
		"name": "no-attacher", "class": "service",
		"signature": `timed out waiting for external-attacher|attachment timeout for volume`,
		"cause": "The CSI driver's attacher does not answer in time",
		"fix": "Check that the controller plugin runs with its csi-attacher container, and that it reaches OpenStack.",
	},
	{
		"name": "volume-has-snapshots", "class": "conflict",
		"signature": concat("|", [
			`must not be migrating, attached, belong to a group, have snapshots|[Vv]olume still has \d+ dependent snapshots`,
			`Share still has \d+ dependent`,
		]),
		"cause": "A volume that has snapshots, is attached or is being moved cannot be deleted",
		"fix": "Delete the volume's snapshots and clones first.",
		"command": ["openstack", "volume", "snapshot", "list"],
	},
	{
		"name": "volume-still-attached", "class": "conflict",
		"signature": `it's still attached to a node|persistentvolume \S+ is still attached to node|is still attached, detach volume first`,
		"cause": "The volume is still attached to a server",
		"fix": "Stop the pod that uses the volume. If there is none, detach the volume in Nova.",
	},
	{
		"name": "no-online-resize", "class": "unsupported",
		"signature": concat("|", [
			`online resize is not available|[Vv]olume \S+ status must be \S*available\S* to extend|volume status is not '?available`,
		]),
		"cause": "Cinder, the in-tree plugin or the driver's settings do not allow an attached volume to grow",
		"fix": "Stop the pod until the volume has grown. To grow it in use, run the CSI driver without ignore-volume-microversion.",
	},
	{
		"name": "disk-not-grown", "class": "service",
		"signature": `current volume size is less than expected one`,
		"cause": "Cinder has grown the volume, but the node still sees the old size",
		"fix": "Set rescan-on-resize=true in cloud.conf, or move the pod so that the volume is attached again.",
	},
	{
		"name": "in-tree-unconfigured", "class": "configuration",
		"signature": `[Cc]loud provider (was )?not initialized properly|Invalid cloud provider: expected OpenStack|wrong cloud type`,
		"cause": "The class or volume uses the in-tree Cinder plugin, and Kubernetes runs without the in-tree OpenStack provider",
		"fix": "Install the Cinder CSI driver, and use a StorageClass with the provisioner cinder.csi.openstack.org.",
	},
	{
		"name": "in-tree-removed", "class": "unsupported",
		"signature": `no volume plugin matched( name: kubernetes\.io/cinder)?$|built-in cloud providers are disabled`,
		"cause": "This version of Kubernetes has no in-tree plugin for the volume or class",
		"fix": "Install the Cinder CSI driver, and use a StorageClass with the provisioner cinder.csi.openstack.org.",
	},
	{
		"name": "in-tree-version", "class": "configuration",
		"signature": `BS API version autodetection failed|unrecognised bs-version`,
		"cause": "The in-tree provider cannot tell which version of Cinder to use",
		"fix": "Set bs-version=v3 under [BlockStorage] in cloud.conf.",
	},
	{
		"name": "volume-cloud", "class": "configuration",
		"signature": `specified cloud (\S+ )?undefined`,
		"cause": "The StorageClass's Secret names a cloud that the driver does not serve",
		"fix": "Make the Secret's key cloud the same as one of the driver's --cloud-name flags.",
	},
	{
		"name": "device-not-found", "class": "configuration",
		"signature": `Unable to find Device path for volume|[Ff]ailed to find device for the volumeID|could not find attached Cinder disk`,
		"cause": "The node does not show the disk under its volume's ID",
		"fix": "Check that /dev/disk/by-id has the disk. A VMware image needs disk.EnableUUID, and other images need udev.",
	},
	{
		"name": "driver-not-registered", "class": "configuration",
		"signature": concat("|", [
			`driver name \S+ not found in the list of registered CSI drivers|CSINode \S+ does not contain driver|has no NodeID annotation`,
		]),
		"cause": "The CSI driver is not registered on the node",
		"fix": "Run the driver's node plugin on that Node, with the kubelet's real root directory.",
	},
	{
		"name": "fsck-too-old", "class": "unsupported",
		"signature": `has unsupported feature\(s\)`,
		"cause": "The driver's e2fsck is older than the volume's file system",
		"fix": "Use a driver image that is at least as new as the one that formatted the volume.",
	},
	{
		"name": "filesystem-damaged", "class": "service",
		"signature": `'fsck' found errors on device|UNEXPECTED INCONSISTENCY|[Ss]tructure needs cleaning`,
		"cause": "The volume's file system is damaged",
		"fix": "Take a snapshot of the volume, and then repair the file system by hand from the node.",
	},
	{
		"name": "filesystem-refused", "class": "configuration",
		"signature": concat("|", [
			`wrong fs type, bad option, bad superblock|unknown filesystem type|failed to mount the volume as \S+ it already contains`,
		]),
		"cause": "The node's kernel refuses the volume's file system or a mount option",
		"fix": "Check fsType and mountOptions, and read dmesg on the node. A copy of an XFS volume needs nouuid, and a new XFS a new kernel.",
	},
	{
		"name": "device-busy", "class": "conflict",
		"signature": `already mounted or mount point busy|is apparently in use by the system`,
		"cause": "Something else on the node holds the disk",
		"fix": "Look for an old mount of the disk. If multipathd has taken it, put the disk on that service's blacklist.",
	},
	{
		"name": "volume-read-only", "class": "configuration",
		"signature": `cannot mount unformatted disk`,
		"cause": "A new volume cannot be formatted, because it is mounted read-only",
		"fix": "Mount the volume for writing once.",
	},
	{
		"name": "kubelet-directory", "class": "configuration",
		"signature": concat("|", [
			`special device \S+/globalmount does not exist|mount point \S+/pods/\S+ does not exist|/pods/\S+: mount point does not exist`,
		]),
		"cause": "The CSI driver and the kubelet do not see the same directory",
		"fix": "Mount the kubelet's real root directory in the node plugin, at the same path and with Bidirectional propagation.",
	},
	{
		"name": "share-refused", "class": "permission",
		"signature": `access denied by server while mounting`,
		"cause": "The share's server refuses the node",
		"fix": "Make nfs-shareClient cover the address that the server sees, which behind a router is the router's. Check the export's path.",
	},
	{
		"name": "share-key", "class": "permission",
		"signature": `mount error (13|1) = `,
		"cause": "Ceph refuses the node's access to the share",
		"fix": "Check that the share's cephx access rule is active, and that shareAccessID in the PersistentVolume names it.",
	},
	{
		"name": "share-no-mds", "class": "service",
		"signature": `(?i:no mds server is up)`,
		"cause": "The node gets no metadata server from Ceph",
		"fix": "Ceph says so for a blocked way, a wrong key and an outage alike. Check the way to the storage network, then the access rule.",
	},
	{
		"name": "share-unreachable", "class": "configuration",
		"signature": concat("|", [
			`mount\.nfs4?: (Connection (timed out|refused)|No route to host|Network is unreachable|Failed to resolve server)`,
			`mount error (110|113) = `,
		]),
		"cause": "The node cannot reach the share's server",
		"fix": "Give the nodes a port on the storage network or a route to it, and let their security groups reach it.",
	},
	{
		"name": "share-nfs-version", "class": "configuration",
		"signature": `mount\.nfs4?: (Protocol not supported|requested NFS version|an incorrect mount option)|rpc\.statd is not running`,
		"cause": "The share's server or the node does not support the NFS version or options",
		"fix": "Set nfsvers in the mountOptions of the StorageClass. Version 3 also needs rpc.statd, or the option nolock.",
	},
	{
		"name": "share-type-hidden", "class": "permission",
		"signature": `failed to retrieve extra specs.*(but got 403|[Ff]orbidden|Policy)`,
		"cause": "Manila's policy shows a share type's extra specs only to administrators, and this release of the driver asks for them",
		"fix": "Upgrade the Manila CSI driver, or ask the cloud's operator to open share_types_extra_spec:index to the project.",
	},
	{
		"name": "share-protocol", "class": "configuration",
		"signature": `share protocol mismatch|share protocol \S+ not supported|Invalid share protocol provided`,
		"cause": "The share has another protocol than this Manila driver or cloud serves",
		"fix": "Use the StorageClass of the driver for that protocol.",
	},
	{
		"name": "share-type", "class": "reference",
		"signature": `Share type (with name )?\S+ could not be found|No default share type has been made available`,
		"cause": "The driver found no such share type",
		"fix": "Name another type in a new StorageClass. Without that parameter, the driver asks for the type default.",
		"command": ["openstack", "share", "type", "list"],
	},
	{
		"name": "share-network", "class": "configuration",
		"signature": `(?i:share network \S+ could not be found|share network must be set)|Driver does not expect share-network`,
		"cause": "The StorageClass's shareNetworkID does not fit the share type",
		"fix": "Name an existing share network if the type has driver_handles_share_servers, and otherwise none.",
	},
	{
		"name": "share-server", "class": "service",
		"signature": concat("|", [
			`Could not find an existing share server or allocate one|failed to create share server|network port on the share network subnet`,
		]),
		"cause": "Manila cannot make a share server on the share network",
		"fix": "Check that the share network's subnet has free addresses and ports. Otherwise ask the cloud's operator.",
	},
	{
		"name": "share-backend", "class": "capacity",
		"signature": `No storage could be allocated for this share`,
		"cause": "No back end of Manila fits the share's type, protocol, zone and size",
		"fix": "Choose another type or zone, or ask the cloud's operator. The message names the filter that failed.",
	},
	{
		"name": "share-access", "class": "configuration",
		"signature": concat("|", [
			`cannot find access right|Failed to grant access to client|waiting for access rule|no suitable non-admin export locations`,
		]),
		"cause": "The share has no usable access rule or export location",
		"fix": "Check the share's access rules, and shareAccessID in the PersistentVolume or the client in the StorageClass.",
	},
]
