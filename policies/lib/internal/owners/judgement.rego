# The one model of ownership. Rules, views and the planner read its answers.
#
#   owners           Whose is a resource? One file for each kind gives a judgement.
#   owners.uses      Who uses a resource, here or in a peer?
#   owners.clusters  Which clusters does the project have, and is each alive?
#   owners.claims    What has the user claimed?
#
# `lib.internal.proof` makes the case for each action from these answers.
#
# A kind collects what it sees of a resource, as sets of phrases:
#
#   for      shows that the resource is this cluster's
#   against  shows that another cluster has or uses it. Nothing outweighs that
#   doubts   may mean that it is another cluster's. A claim settles these
#   marks    names a cluster, which proves nothing
#   shared   shows that something of no cluster depends on it too
#   keep     speaks against deleting it, although it may be ours. A claim settles these
#   stays    forbids deleting it
#
# Example: a security group is on our nodes, and on a server that a peer has as its Node. There is something for
# and something against, so the verdict is "contested", and no rule can change the group.

# METADATA
# custom:
#   optional:
#   - kubernetes.ingresses
#   - kubernetes.cloud_controllers
#   - kubernetes.deployments
#   - kubernetes.clusters
#   - kubernetes.machines
#   - kubernetes.openstack*
#   - kubernetes.openshift_machines
package lib.internal.owners

import data.lib.internal.marks
import data.lib.internal.owners.claims

# Why a resource with this judgement must not be changed. Undefined if it is ours, or no cluster's.
why_not(judgement) := $"another cluster has or uses it: {min(judgement.against)}" if {
	count(judgement.against) > 0
} else := unless_claimed(min(judgement.doubts), judgement.id) if {
	count(judgement.doubts) > 0
} else := unless_claimed($"only its mark says whose it is ({min(judgement.marks)})", judgement.id) if {
	judgement.verdict == "unknown"
}

# Why a resource with this judgement must not be deleted. Undefined if it is ours to delete, once nothing uses it.
why_keep(judgement) := min(judgement.stays) if {
	count(judgement.stays) > 0
} else := why_not(judgement) if {
	count(judgement.against | judgement.doubts) > 0
} else := unless_claimed(min(judgement.keep), judgement.id) if {
	count(judgement.keep) > 0
} else := reason if {
	reason := why_not(judgement)
} else := unless_claimed("nothing shows that it is this cluster's", judgement.id) if {
	judgement.verdict != "ours"
}

unless_claimed(doubt, id) := $"{doubt}; if it is this cluster's and nobody else needs it, pass --claim {id}"

# What was seen, with "id", "claimed" and the "verdict": "ours", "contested", "foreign", "unknown", or "unowned" for no cluster's.
_judge(id, observations) := object.union(seen, {"id": id, "claimed": claims.has(id), "verdict": _verdict_on(seen)}) if {
	# This repeats `_together`, because the observations of all servers share one hash in OPA's cache of calls.
	seen := _settled(id, {side: union({object.get(each, side, set()) | some each in observations}) | some side in _sides})
}

_together(observations) := {side: union({object.get(each, side, set()) | some each in observations}) | some side in _sides}

_sides := {"for", "against", "doubts", "marks", "shared", "keep", "stays"}

_settled(id, seen) := object.union(seen, {"for": (seen.for | {"you claimed it with --claim"}), "doubts": set(), "keep": set()}) if {
	claims.has(id)
} else := seen

_verdict_on(seen) := "contested" if {
	count(seen.against) > 0
	count(seen.for) > 0
} else := "foreign" if {
	count(seen.against) > 0
} else := "unknown" if {
	count(seen.doubts) > 0
} else := "ours" if {
	count(seen.for) > 0
} else := "unknown" if {
	count(seen.marks) > 0
} else := "unowned"

# What a person wrote into these fields of a resource, as reasons to keep it. Controllers and the plugin have tags of their own.
notes_on(resource, fields) := {$"someone wrote \"{text}\" on it, so it may be wanted" |
	some field in fields
	some text in array.flatten([resource[field]])
	is_string(text)
	not regex.match(`^($|kube_(service|ingress|cluster_id)_|kubectl-openstack-quarantine-|octavia\.ingress\.)`, text)
}

_marks_on(kind, resource) := {"marks": {$"{mark.made_by}, for cluster {mark.cluster}" | mark := marks.of(kind, resource)}}

# What a part takes from the judgement on its whole, such as a port from its server.
_part_of(whole, judgement) := {side: {$"it belongs to {whole}, and {text}" | some text in texts} |
	some side, texts in object.filter(judgement, {"for", "against", "doubts", "marks"})
}

_other_project(resource) := {"against": {$"it belongs to project {resource.project_id}" | resource.project_id != input.cloud.project_id}}
