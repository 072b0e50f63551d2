package lib.internal.owners

import data.lib.internal.owners.claims
import data.lib.loadbalancers

# Whose a load balancer is, as `lib.ownership` shows it.
#
# The files named load_balancers_by_*.rego each add observations to the set `_observations`. One observation is
#
#   {"id": LOAD_BALANCER_ID, "side": SIDE, "ground": GROUND, "text": "a phrase for the user"}
#
#   side "for"        speaks for this cluster
#   side "against"    shows that another cluster has or uses the load balancer
#   side "doubt"      proves nothing, but stops the verdict "ours"
#   side "elsewhere"  makes the load balancer foreign, but only if nothing speaks for this cluster
#
# The ground says what was looked at: "tag", "service", "name", "peer", "age", "members", "network", "vip", "group" or "nodes".
# `_verdict` below turns the observations into a verdict. `cluster.rego` says what "this cluster" is.
#
# Example: two clusters are both called "kubernetes", and both have a Service default/web. The second cluster's
# controller finds the first one's load balancer by name and puts its own nodes in the pool. In the first cluster:
#
#   {"side": "for", "ground": "service", "text": "our Service default/web uses it"}
#   {"side": "against", "ground": "members", "text": "its members are servers that are not our nodes (beta-1 and 1 more)"}
#
# There is something for and something against, so the verdict is "contested". ownership_test.rego runs this example.

# The verdict on each load balancer, by its ID. It is "ours", "foreign", "contested" or "unknown".
verdict := {id: _verdict(id) | some id, _ in loadbalancers.by_id}

# The reasons for each verdict, by load balancer ID, as {"verdict", "for", "against", "doubts"}.
# The last three are sets of phrases.
evidence := {id: found |
	some id, result in verdict
	found := {
		"verdict": result,
		"for": (_texts(id, "for") | {"you claimed it with --claim" | claims.has(id)}),
		"against": (_texts(id, "against") | {text | result == "foreign"; some text in _texts(id, "elsewhere")}),
		"doubts": {text | result != "foreign"; some text in _texts(id, "doubt")},
	}
}

# What the evidence on one side ("for", "against" or "doubt") is based on, as a set of "tag", "service",
# "name", "peer", "age", "members", "network", "vip", "group" and "nodes".
grounds(id, side) := {observation.ground | some observation in _observations_of[id]; observation.side == side}

# The phrases of the observations with one ground, on any side.
texts_about(id, ground) := {observation.text | some observation in _observations_of[id]; observation.ground == ground}

_verdict(id) := "contested" if {
	count(grounds(id, "against")) > 0
	count(grounds(id, "for") - {"network"}) > 0
} else := "foreign" if {
	count(grounds(id, "against")) > 0
} else := "ours" if {
	count(grounds(id, "for")) > 0
	count(grounds(id, "doubt")) == 0
} else := "ours" if {
	claims.has(id)
	claimable(id)
} else := "foreign" if {
	count(grounds(id, "for")) == 0
	count(grounds(id, "elsewhere")) > 0
} else := "unknown"

# --claim settles a doubt, but not a VIP on a network that has only other servers. Their cluster may still use the load balancer.
claimable(id) if not "vip" in grounds(id, "doubt")

claimable(id) if {
	count(loadbalancers.users[id]) == 0
	count(grounds(id, "for")) > 0
	_vip_may_be_by_design(loadbalancers.by_id[id])
}

_observation(id, side, ground, text) := {"id": id, "side": side, "ground": ground, "text": text}

_texts(id, side) := {observation.text | some observation in _observations_of[id]; observation.side == side}

# OPA indexes a comprehension over an array, so grouping stays linear.
_observations_of := {id: found |
	some id in {observation.id | some observation in _observation_list}
	found := [observation | some observation in _observation_list; observation.id == id]
}

_observation_list := [observation | some observation in _observations]
