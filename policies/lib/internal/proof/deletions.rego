package lib.internal.proof

import data.lib.cloud
import data.lib.internal.handover
import data.lib.internal.owners
import data.lib.internal.owners.clusters
import data.lib.internal.owners.uses
import data.lib.internal.peers
import data.lib.internal.teardown
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.volumes

# The case for a deletion: the resource is this cluster's to delete, this cluster would see its owner, and nothing uses it.

_make("deletion", action) := _deletion(split(action.verb, ".")[0], action.target.id)

_deletion("loadbalancer", id) := _load_balancer_deletion(id)

_deletion("floating-ip", id) := _floating_ip_deletion(id)

_deletion("port", id) := _port_deletion(id)

_deletion("security-group", id) := _group_deletion(id)

_deletion("volume", id) := _volume_deletion(id)

_deletion("volume-snapshot", id) := _snapshot_deletion(id)

_load_balancer_deletion(id) := _leftover(owners.load_balancer(id), loadbalancers.by_id[id], union({
	_unread(["openstack.loadbalancers", "openstack.listeners", "openstack.pools", "openstack.members", "openstack.floatingips"]),
	_unread_with_peers(["kubernetes.services"]),
	_unread_with_peers({"kubernetes.ingresses" | loadbalancers.origin[id].kind == "ingress"}),
	{["use", "a Service or Ingress of this cluster uses it; delete that object instead"] | id in uses.wanted_load_balancers},
	_on("use", {$"{user.text} has its address" |
		some found in loadbalancers.floating_ips[id]
		some user in uses.of_address(found)
		user.context != ""
	}),
	{["use", $"load balancer {other} forwards to it"] | some other in uses.forwarding_to(loadbalancers.by_id[id])},
	{["recent", "Octavia is still working on it"] | loadbalancers.by_id[id].provisioning_status in {"PENDING_CREATE", "PENDING_UPDATE"}},
	_changed(loadbalancers.by_id[id]),
}))

_floating_ip_deletion(id) := _leftover(owners.floating_ip(id), found, union({
	_unread(["openstack.floatingips", "openstack.loadbalancers"]),
	_unread_with_peers(["kubernetes.services"]),
	_on("use", {$"{user.text} asks for the address or shows it; change that object first" | some user in uses.of_address(found)}),
	{["use", "it has port forwardings"] | some _ in found.port_forwardings},
	_with_its_load_balancer(found),
	_changed(found),
})) if {
	found := uses.floating_ips[id]
}

_with_its_load_balancer(found) := set() if {
	not owners.load_balancer_of_address(found)
} else := {[ground, $"it is the address of load balancer {label}, which must stay: {text}"] | some [ground, text] in objections} if {
	lb := owners.load_balancer_of_address(found)
	label := cloud.label(lb)
	objections := _load_balancer_deletion(lb.id).objections
}

_port_deletion(id) := _leftover(owners.port(id), found, union({
	_unread(["openstack.floatingips", "openstack.loadbalancers"]),
	{["unread", $"a machine may want it, but {problem}"] | some problem in owners.port_problems},
	{["use", reason] | reason := uses.port(found)},
	{["use", reason] | reason := uses.reserved_address(found)},
	{["use", "a machine that has no server yet may want it"] | uses.awaited_port(found)},
	_changed(found),
})) if {
	found := cloud.ports[id]
}

# Neutron does not record when a port last had a group, and the plan itself may have to edit the group's rules.
_group_deletion(id) := _leftover(owners.group(id), cloud.groups[id], union({
	_unread(["openstack.security_groups"]),
	_unread_with_peers(["kubernetes.services"]),
	{["use", reason] | reason := owners.group_use(id); not id in handover.spare},
}))

_volume_deletion(id) := _leftover(owners.volume(id), found, union({
	_unread(["openstack.volumes", "openstack.volume_snapshots"]),
	_unread_with_peers(["kubernetes.persistentvolumes"]),
	{["use", reason] | reason := uses.volume(found)},
	_changed(found),
})) if {
	found := volumes.by_id[id]
}

# A snapshot is judged with its volume, so that no snapshot goes while the volume has to stay.
_snapshot_deletion(id) := _with(made, _mentioned(id)) if {
	found := [each | some each in input.openstack.volume_snapshots; each.id == id][0]
	made := _volume_deletion(found.volume_id)
}

_leftover(owner, resource, objections) := {
	"owner": owner,
	"notes": ["Nothing uses it, here or in a peer, and it shows no use within the grace period."],
	"objections": union({
		objections,
		_unread(["kubernetes.nodes", "openstack.servers", "openstack.ports"]),
		{objection | some objection in _about(owner, owners.why_keep(owner))},
		{["use", reason] | some reason in owner.stays},
		_mentioned(resource.id),
		_standing(owner, object.get(resource, "created_at", null)),
		{["recent", "it is younger than --grace; wait, or give a shorter --grace"] | lifecycle.recent(resource.created_at)},
	}),
}

_mentioned(id) := _on("use", {$"{user.text} refers to it; change or delete that object first" | some user in uses.mentions(id)})

# Attaching, detaching and a controller's sync all change a resource.
_changed(resource) := {["recent", $"it changed at {changed_at}, so it may just have been in use; wait, or give a shorter --grace"] |
	changed_at := resource.updated_at
	lifecycle.recent(changed_at)
	not _being_deleted
}

_being_deleted if clusters.being_deleted(clusters.to_clean)

_unread_with_peers(names) := _unread(names) | {["unread", $"a peer may use it, but {problem}"] |
	some name in names
	some problem in peers.problems(name)
}

# Would this cluster see the owner?
_standing(owner, _) := _in_cleanup(owner) if {
	teardown.active
}

_standing(owner, created_at) := {["cluster", reason] | reason := owners.unfit} | {["doubt", owners.unless_claimed(doubt, owner.id)] |
	not owner.claimed
	some doubt in owners.blind_spots(created_at)
} if {
	not teardown.active
}

_in_cleanup(owner) := set() if {
	not teardown.active
} else := {["cluster", $"the cluster looks alive: {min(life.evidence)}"]} if {
	life := clusters.life(clusters.to_clean)
	life.state == "alive"
} else := set() if {
	owner.claimed
} else := set() if {
	clusters.life(clusters.to_clean).state == "dead"
} else := {["doubt", owners.unless_claimed($"the cluster is not known to be deleted: {min(life.evidence)}", owner.id)]} if {
	life := clusters.life(clusters.to_clean)
}
