# An action needs --allow disruptive unless what it newly admits is shown to be needed, whichever rule asked for it.
#
#   needs.rego      the traffic that the cluster needs
#   groups.rego     what attached groups and new rules admit, on their own ports and on others
#   addresses.rego  address pairs and routes
#   isolation.rego  traffic with a node that someone has restricted
#
# Each `_proof` is `_needed` or a reason, which completes "it needs --allow disruptive, because".
# An action for which no proof is defined is gated, and so is a verb that this package does not know.

# METADATA
# description: A list that is unknown shows no need, and so gates the action.
# custom:
#   optional: [kubernetes.*, openstack.*]
package lib.internal.gates

import data.lib.internal.restrictions
import data.lib.sources

# The reason to gate each of the actions that would run together, by the action's key.
reasons(actions) := {key: reason |
	proofs := object.union(_group_proofs(actions), {key: _proof(action) | some key, action in actions})
	some key, _ in actions
	reason := object.get(proofs, key, "the plugin cannot tell what traffic it would admit")
	reason != _needed
}

_needed := ""

_proof(action) := _needed if {
	_admits_nothing(action.verb)
} else := _route_removal_proof(action.params) if {
	action.verb == "router.remove-route"
} else := $"{sources.problem(min(unknown))}, so a deliberate restriction cannot be ruled out" if {
	unknown := {name | some name in ["kubernetes.nodes", "openstack.ports", "openstack.servers"]; sources.unknown(name)}
	unknown != set()
} else := _pair_proof(action.target.id, action.params) if {
	action.verb == "port.add-address-pair"
} else := _route_proof(action.target.id, action.params) if {
	action.verb == "router.add-route"
}

_admits_nothing(verb) if verb in {"security-group.create", "loadbalancer.add-tag"}

_admits_nothing(verb) if regex.match(`\.(delete|quarantine|unquarantine|remove-(rule|security-group))$`, verb)

_restricted(port_id) := $"{restrictions.of_port[port_id]}, so the restriction may be deliberate" if restrictions.of_port[port_id]
