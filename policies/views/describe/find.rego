package views.describe

import data.lib.cloud
import data.lib.internal.provisioning
import data.lib.ip
import data.lib.loadbalancers
import data.lib.machines
import data.lib.nodes
import data.lib.services
import data.lib.volumes

# Takes {"kind", "name"}, where the kind may be "". `matches` holds the things with that name, ID or address.
# Without a kind, a server stands for its Node, a load balancer for its Service, and so on, so that a Node, its
# server and its port are one match. `known` holds the names that a typing mistake may have been meant for.
find(question) := {
	"matches": {_ref(handle) | some handle in found},
	"known": {name | count(found) == 0; some handle in _searched(question.kind); name := _label(handle)},
} if {
	word := _spelled(question.name)
	found := {_stands_for(question.kind, handle) | some handle in _searched(question.kind); _is_called(handle, word)}
}

_searched(wanted) := [[kind, identity] |
	some kind in _kinds
	_is_searched(kind, wanted)
	some identity, _ in _all(kind)
]

_is_searched(kind, wanted) if kind == wanted

_is_searched(kind, "") if not kind in {"VolumeAttachment", "OpenStackMachine", "CertificateSigningRequest", "StorageClass"}

_label(handle) := cloud.label(item) if {
	item := _object(handle)
	item.id
} else := handle[1]

_spelled(text) := ip.address(text) if {
	_is_address(text)
} else := text

_is_address(text) if {
	not contains(text, "/")
	ip.valid(text)
}

_is_called(handle, word) if word in [handle[1], _label(handle)]

_is_called(handle, word) if {
	item := _object(handle)
	not item.id
	some key in ["name", "uid"]
	item.metadata[key] == word
}

# The APIs write every address in its shortest form.
_is_called(handle, word) if {
	_is_address(word)
	word in _addresses(_object(handle))
}

_addresses(item) := array.flatten([
	[entry.address | some entry in item.status.addresses],
	[entry.ip | some entry in item.status.loadBalancer.ingress],
	[entry.ip_address | some entry in item.fixed_ips],
	[entry.ip_address | some entry in item.additional_vips],
	[address | some address in item.spec.clusterIPs],
	[item[key] | some key in ["vip_address", "floating_ip_address"]],
])

_stands_for("", handle) := _owner(_owner(_owner(_owner(_owner(handle)))))

_stands_for(kind, handle) := handle if kind != ""

# What the object is a part of, where that is exactly one thing. Otherwise the object itself.
_owner(handle) := min(owners) if {
	owners := {owner | some owner in _owners(handle); _object(owner)}
	count(owners) == 1
} else := handle

default _owners(_) := []

_owners(["FloatingIP", id]) := [["Port", _object(["FloatingIP", id]).port_id]]

_owners(["Port", id]) := array.concat(
	[["Server", cloud.ports[id].device_id], ["Router", cloud.ports[id].device_id]],
	[["LoadBalancer", lb.id] | some lb in loadbalancers.by_id; lb.vip_port_id == id],
)

_owners(["Server", id]) := [["Node", name] | some name in nodes.of_server[id]] if {
	nodes.of_server[id]
} else := [["Machine", key] | some key in machines.server_keys[id]] if {
	machines.server_keys[id]
} else := [["Machine", key] | some key, machine in machines.by_key; machine.server_id == ""; provisioning.server(key).id == id]

_owners(["Machine", key]) := [["Node", name] | some name, machine in machines.of_node; machine.key == key]

_owners(["Listener", id]) := [["LoadBalancer", lb.id] | some lb in _object(["Listener", id]).loadbalancers]

_owners(["Pool", id]) := [["LoadBalancer", lb.id] | some lb in _object(["Pool", id]).loadbalancers]

_owners(["HealthMonitor", id]) := [["Pool", pool.id] | some pool in _object(["HealthMonitor", id]).pools]

_owners(["LoadBalancer", id]) := array.concat(
	[["Service", key] | some key in loadbalancers.users[id]],
	[["Ingress", key] | some key, _ in _all("Ingress"); id in _balancers_of_ingress(key)],
)

_owners(["Volume", id]) := [["PersistentVolume", name] | some name in volumes.users[id]]

_owners(["PersistentVolume", name]) := [["PersistentVolumeClaim", services.key(claim)] |
	some claim in _all("PersistentVolumeClaim")
	claim.spec.volumeName == name
]
