# The built-in guard: a missing owner proves nothing by itself.
#
# "No Service or PersistentVolume here uses it" is true of everything if the user gave the wrong context, region or name,
# or if the cluster is being restored. So the planner asks this guard about every action, whichever rule called for it.
# A deletion runs only if both of these hold:
#
#   1. This is the cluster that would see the owner (cluster.rego).
#   2. More than a flag or the config links this cluster to the resource, and nothing else uses it (one file for each kind).
#
# Otherwise the finding stays and its action is held. The reason is a phrase that ends with what would settle it.
#
# Example: alpha's config is used with beta's context, and leftovers/volume asks to delete a volume with the CSI cluster ID "alpha".
# Beta is old enough and has servers here, so 1 holds. None of beta's PersistentVolumes has that ID, so 2 does not:
#
#   holds({"a1": {"verb": "volume.delete", "target": {"kind": "Volume", "id": "V"}}})
#   == {"a1": "no PersistentVolume or CSI driver of this cluster has the CSI cluster ID alpha, so … pass --claim V"}
#
# Each `_KIND_reason` is a chain of checks, and the first one that gives a reason wins. `_unless_claimed` gives none
# for a claimed resource, so the chain goes on to the next check.
#
# This package is under `lib` so that an organisation's policy cannot replace it.

# METADATA
# description: The guard itself holds an action when a list that it needs is unknown.
# custom:
#   optional: [kubernetes.*, openstack.*]
package lib.internal.guard

import data.lib.settings
import data.lib.sources

# The reason to hold each action that must not run, by the action's key.
holds(actions) := {key: hold(action) | some key, action in actions}

# The reason to hold one action. Undefined if it may run.
hold(action) := _load_balancer_reason(action.target.id) if action.verb == "loadbalancer.delete"

hold(action) := _floating_ip_reason(action.target.id) if action.verb == "floating-ip.delete"

hold(action) := _group_reason(action.target.id) if action.verb == "security-group.delete"

hold(action) := _group_removal_reason(action.params.id) if action.verb == "port.remove-security-group"

hold(action) := _port_reason(action.target.id) if action.verb == "port.delete"

hold(action) := _route_reason(action.target.id, action.params.destination) if action.verb == "router.remove-route"

hold(action) := _volume_reason(action.target.id) if action.verb == "volume.delete"

hold(action) := _snapshot_reason(action.target.id) if action.verb == "volume-snapshot.delete"

hold(action) := wrong_cloud if {
	action.verb == "service.remove-annotation"
	startswith(action.params.key, "loadbalancer.openstack.org/load-balancer-")
}

hold(action) := _tag_reason(action.target.id, action.params.tag) if action.verb == "loadbalancer.add-tag"

_claimed(id) if id in settings.claims

_unless_claimed(doubt, id) := $"{doubt}; if it is this cluster's and nobody needs it, pass --claim {id}" if not _claimed(id)

_unread(names) := $"it cannot be shown to be unused, because {sources.problem(min(unknown))}" if {
	unknown := {name | some name in names; sources.unknown(name)}
	count(unknown) > 0
}

_created_at(resource) := object.get(resource, "created_at", null)
