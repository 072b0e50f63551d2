# The Nodes that the cloud controller makes members of a Service's load balancer, and their addresses.
package lib.internal.backends

import data.lib.controller
import data.lib.ip
import data.lib.nodes
import data.lib.services

# The Service's node selector as it is written, or "".
selector(service) := text if {
	text := service.metadata.annotations["loadbalancer.openstack.org/node-selector"]
} else := text if {
	text := controller.option("node-selector")
} else := ""

# The set of names of the eligible Nodes that a selector matches.
selected(text) := eligible if {
	_terms(text) == []
} else := intersection({object.get(_labelled, term, set()) | some term in _terms(text)})

# Nodes that are cordoned or not ready stay members.
eligible := {name |
	some name, node in nodes.by_name
	not node.metadata.deletionTimestamp
	object.get(node.metadata, ["labels", exclusion_label], "false") in {"false", "False", "FALSE", "f", "F", "0"}
}

exclusion_label := "node.kubernetes.io/exclude-from-external-load-balancers"

# The family of a Service's members. With serial API calls the controller ignores it.
family(service) := "any" if {
	controller.option("provider-requires-serial-api-calls") == true
} else := object.get(service.spec, ["ipFamilies", 0], "IPv4")

# The address of a Node as a member, for a result of `family`.
address(name, wanted) := found if {
	found := [text | some text in nodes.internal_ips[name]; ip.family(text) in _families[wanted]][0]
} else := [ip.address(entry.address) |
	some entry in nodes.by_name[name].status.addresses
	entry.type == "ExternalIP"
	ip.family(entry.address) in _families[wanted]
][0]

_families := {"IPv4": {4}, "IPv6": {6}, "any": {4, 6}}

# Of a key that is repeated, the last value counts. A key with no value asks only that the label be there.
_terms(text) := [term |
	written := [trim_suffix(regex.replace(trim_space(part), `\s*=\s*`, "="), "=") | some part in split(text, ",")]
	some i, term in written
	term != ""
	i == max({j | some j, other in written; _key(other) == _key(term)})
]

_key(term) := split(term, "=")[0]

_selector_keys := {_key(term) | some service in services.handled; some term in _terms(selector(service))}

_labels := [[term, name] |
	count(_selector_keys) > 0
	some name in eligible
	labels := nodes.by_name[name].metadata.labels
	is_object(labels)
	some key in (object.keys(labels) & _selector_keys)
	some term in {key, $"{key}={labels[key]}"}
]

_labelled := {term: names |
	some [term, _] in _labels
	names := {entry[1] | some entry in _labels; entry[0] == term}
}
