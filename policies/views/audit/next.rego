package views.audit

import data.lib.formats
import data.lib.internal.leftovers
import data.lib.internal.peers
import data.lib.internal.shell
import data.lib.volumes

# The command to run next. None of them changes anything without a further step.
_next(owner, "alive") := $"kubectl openstack check --context {shell.word(_context(owner))}"

_next(_, "unknown") := "kubectl openstack audit --all-contexts"

_next(owner, "dead") := concat(" ", array.flatten([
	["kubectl openstack cleanup --cluster-name", shell.word(owner.name), _network_flag(owner.place)],
	[$"--cluster-uid {shell.word(uid)}" | uid := min(_uids(owner))],
	[$"--csi-cluster-id {shell.word(csi)}" | csi := min({volumes.csi_cluster(volume) | some volume in _of_kind(owner, "Volume")})],
	[$"--claim {shell.word(concat(",", ids))}" | ids := _claims(owner); count(ids) > 0],
	[$"--allow {concat(",", gates)}" | gates := _gates(owner); count(gates) > 0],
]))

_context(owner) := context if {
	context := _peer_use(owner).context
} else := context if {
	context := min({peer.cluster.context | some peer in peers.others; count(peers.servers_of(peer) & _servers_of[owner.name]) > 0})
} else := "CONTEXT"

_network_flag(place) := "--no-network" if {
	place == ""
} else := $"--network {shell.word(place)}"

_of_kind(owner, kind) := [entry.object | some entry in _entries_of[owner]; entry.kind == kind]

_uids(owner) := {uid | some lb in _of_kind(owner, "LoadBalancer"); some uid in formats.cluster_uids(lb)}

# What is on no network has only its name to link it to the cluster.
_claims(owner) := union({
	{address.id | some address in _of_kind(owner, "FloatingIP"); address.port_id == null},
	{group.id | some group in _of_kind(owner, "SecurityGroup"); formats.group_controller(group) in {"service", "cluster-api"}},
	{volume.id | some volume in _of_kind(owner, "Volume"); _is_the_drivers_alone(volume)},
})

# The user must look at a restored backup, or at a snapshot that a person made, before claiming it.
_is_the_drivers_alone(volume) if {
	volumes.csi_cluster(volume)
	not volume.metadata.src_backup_id
	every snapshot in object.get(leftovers.snapshots, volume.id, []) {
		volumes.csi_cluster(snapshot)
	}
}

_gates(owner) := [gate |
	some [kind, gate] in [["FloatingIP", "release-ips"], ["Volume", "delete-volumes"]]
	count(_of_kind(owner, kind)) > 0
]
