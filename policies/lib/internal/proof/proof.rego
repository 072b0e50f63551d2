# May an action run? The planner asks this about every action, whichever rule called for it, and the default is no.
#
# `verbs` names the case that each verb must make. A case is {"owner", "objections", "notes", "needs"}: the judgement on what the
# action changes, a set of [ground, text], the sentences that it adds to the proof, and the gates that it adds.
# An action runs only if its case can be made, has no objection, and the owner is this cluster or no cluster.
# So a verb without a case, and a case that meets something unforeseen and is undefined, are both held.
#
# Example: alpha's config is used with beta's context, and a rule asks to delete a volume with the CSI cluster ID "alpha".
#
#   of({"verb": "volume.delete", "target": {"kind": "Volume", "id": "V"}})
#   == {"ground": "proof", "refusal": "no PersistentVolume or CSI driver of this cluster has the CSI cluster ID alpha, so … pass --claim V"}
#
# This package is under `lib` so that an organisation's policy cannot replace it.

# METADATA
# description: Each case objects by itself if a list that it needs is unknown.
# custom:
#   optional: [kubernetes.*, openstack.*]
package lib.internal.proof

import data.lib.internal.owners
import data.lib.sources

# The answer for each action, by its key: {"proof", "needs"} if it may run, and otherwise {"ground", "refusal"}.
answers(actions) := {key: of(action) | some key, action in actions}

of(action) := _refusal(_case(action).objections) if {
	count(_case(action).objections) > 0
} else := {"proof": array.concat(_sentences(made.owner), made.notes), "needs": sort(made.needs | _gates(made.owner))} if {
	made := _case(action)
	made.objections == set()
	made.owner.verdict in {"ours", "unowned"}
} else := _no_proof

# As `answers`, for actions that were proven a moment ago. The plan's earlier actions may have removed the evidence for
# them, such as the load balancer that linked a group to the cluster. So only what speaks against them counts.
second_answers(actions) := {key: _again(action) | some key, action in actions}

verbs := object.union_n([
	{$"{noun}.{word}": "change" |
		some noun in ["port", "router", "loadbalancer", "listener", "pool", "member"]
		some word in ["enable", "disable"]
	},
	{$"{noun}.{word}": kind |
		some noun in ["loadbalancer", "floating-ip", "port", "security-group", "volume", "volume-snapshot"]
		some word, kind in {"delete": "deletion", "quarantine": "deletion", "unquarantine": "own mark"}
	},
	{
		"port.add-address-pair": "address pair", "port.remove-address-pair": "change",
		"port.add-security-group": "group attachment", "port.remove-security-group": "group removal",
		"security-group.create": "new group", "security-group.add-rule": "new rule", "security-group.remove-rule": "change",
		"router.add-route": "new route", "router.remove-route": "route removal",
		"floating-ip.attach": "address attachment", "floating-ip.detach": "change",
		"loadbalancer.add-tag": "tag", "loadbalancer.remove-tag": "tag",
		"service.request-sync": "sync", "service.remove-annotation": "annotation", "node.set-provider-id": "provider ID",
		"machine.add-address": "machine", "machine.remove-address": "machine",
	},
])

_case(action) := object.union({"notes": [], "needs": set()}, _make(verbs[action.verb], action))

_no_proof := {"ground": "proof", "refusal": "nothing shows that it is safe, so the plugin does not do it; check it, and do it by hand"}

_again(action) := _refusal(against) if {
	against := _against(action)
	count(against) > 0
} else := {} if {
	_against(action) == set()
} else := _no_proof

_against(action) := {objection | some objection in objections; objection[0] != "proof"} if objections := _case(action).objections

# The reason that the user must deal with first.
_refusal(objections) := [{"ground": ground, "refusal": min(texts)} |
	some ground in ["unread", "cluster", "use", "owner", "proof", "doubt", "recent"]
	texts := {objection[1] | some objection in objections; objection[0] == ground}
	count(texts) > 0
][0]

_sentences(owner) := ["No cluster has or uses the target, as far as this project shows."] if {
	owner.verdict == "unowned"
} else := array.concat(
	[$"The target is this cluster's, because {text}." | some text in owner.for],
	["Nothing shows that another cluster has or uses it."],
)

# What is no cluster's, or serves others too, is changed only with the user's permission.
_gates(owner) := {"disruptive" | owner.verdict == "unowned"} | {"disruptive" | some _ in owner.shared}

_about(owner, reason) := {["owner", reason]} if {
	count(owner.against) + count(owner.doubts) > 0
} else := {["proof", reason]}

_ownership(owner) := _about(owner, owners.why_not(owner)) if {
	owners.why_not(owner)
} else := set()

_unread(names) := _on("unread", {$"it cannot be shown to be safe, because {sources.problem(name)}" |
	some name in names
	sources.unknown(name)
})

_on(ground, texts) := {[ground, text] | some text in texts}
