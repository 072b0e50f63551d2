# METADATA
# title: Every Node can take another volume
# description: >-
#   Finds a Node that has as many Cinder volumes as the CSI driver allows, or that fails to attach one more at about 25, which is the
#   limit of the virtio-blk bus. It is an error once a pod stays Pending for that reason.
# custom:
#   severity: warning
#   shown_in: [nodes]
#   requires: [kubernetes.nodes]
#   optional: [kubernetes.csinodes, kubernetes.volumeattachments]
#   why: A pod that needs one more volume is not scheduled on the Node, or hangs there in ContainerCreating.
#   fix: >-
#     Add Nodes. Set node-volume-attach-limit in the driver's cloud.conf to what a server really takes, or use an image with
#     hw_disk_bus=scsi and hw_scsi_model=virtio-scsi.
package rules.volumes.disk_limit

import data.lib.internal.storage
import data.lib.nodes

findings contains finding if {
	some name, text in storage.full
	nodes.by_name[name]
	finding := {"subject": nodes.ref(name), "severity": _severity, "cause": "The Node takes no more volumes", "message": text}
}

default _severity := "warning"

_severity := "error" if {
	count(storage.unscheduled("exceed max volume count")) > 0
}
