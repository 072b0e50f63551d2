# What the rules for volumes share: the zones of Nodes, and how many disks a Node can take.

# METADATA
# custom:
#   optional: [kubernetes.csinodes, kubernetes.volumeattachments, openstack.*]
package lib.internal.storage

import data.lib.events
import data.lib.failures
import data.lib.internal.workloads
import data.lib.nodes
import data.lib.sources

# The names under which Kubernetes knows Cinder.
cinder := {"cinder.csi.openstack.org", "kubernetes.io/cinder"}

zone_label := "topology.cinder.csi.openstack.org/zone"

# The set of values that the Nodes have for a label.
label_values(key) := {node.metadata.labels[key] | some node in nodes.by_name}

# The links from a finding to the findings on the parts of the Cinder CSI driver.
driver_links(parts) := workloads.links({$"Cinder CSI {part} plugin" | some part in parts})

# The ID by which the Cinder CSI driver knows each Node, by the Node's name.
node_ids := {name: driver.nodeID | some name, driver in _drivers}

# The names of the CSI drivers that some Node has.
registered := {driver.name | some entry in input.kubernetes.csinodes; some driver in entry.spec.drivers}

# For each Node that takes no more volumes, a phrase that says why.
full := {name: _limit_reached(name, count(attached)) | some name, attached in _attached}

# The Node is known not to have the Cinder CSI driver.
lacks_driver(name) if {
	sources.complete("kubernetes.csinodes")
	name in {entry.metadata.name | some entry in input.kubernetes.csinodes}
	not _drivers[name]
}

# The pods that the scheduler keeps failing to place for a reason that matches a pattern, as {"namespace", "name"}.
unscheduled(pattern) := {pod |
	some pod in events.involved.Pod
	events.failing_since([event |
		some event in events.of("Pod", {"metadata": pod})
		event.reason == "FailedScheduling"
		regex.match(pattern, event.message)
	])
}

_drivers := {entry.metadata.name: driver |
	some entry in input.kubernetes.csinodes
	some driver in entry.spec.drivers
	driver.name in cinder
}

_requests := [request |
	some request in input.kubernetes.volumeattachments
	request.spec.attacher in cinder
]

_attached := {name: [request | some request in _requests; request.spec.nodeName == name; request.status.attached] |
	some name in {request.spec.nodeName | some request in _requests}
}

_waiting := {request.spec.nodeName |
	some request in _requests
	error := request.status.attachError
	not request.status.attached
	not _has_another_cause(object.get(error, "message", ""))
}

_has_another_cause(message) if {
	row := failures.match_words(message)
	not row.name in {"too-many-disks", "attach-not-finished"}
}

# The virtio-blk bus has room for 26 disks with the root disk. Nothing shows the bus, so only a failure does.
_limit_reached(name, attached) := $"it has {attached} volumes, and the CSI driver allows {limit}" if {
	limit := _drivers[name].allocatable.count
	attached >= limit
} else := $"it has {attached} volumes and cannot attach another; a server with the virtio-blk bus takes about 25" if {
	attached in numbers.range(23, 28)
	name in _waiting
}
