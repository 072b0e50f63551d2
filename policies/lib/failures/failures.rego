# METADATA
# title: The catalogue of failures
# description: |
#   The errors that the controllers and OpenStack's services give, each with its cause and its way out.
#   `data.failures` adds rows and overrides the built-in ones; docs/symptoms.md lists the fields.
# custom:
#   optional: [kubernetes.nodes, openstack.*]
package lib.failures

import data.lib.cloud
import data.lib.loadbalancers
import data.lib.nodes
import data.lib.sources
import data.lib.volumes

# METADATA
# description: The array of rows, in the order in which they are tried. An organisation's own come first.
table := _built_in if {
	count(_extensions) == 0
} else := [row |
	some built_in in array.concat(_added, _built_in)
	row := object.union(built_in, object.get(_extensions, built_in.name, {}))
	not row.enabled == false
]

# METADATA
# description: |
#   The first row whose signature is in a message and that the snapshot confirms. Undefined for an unknown failure.
#   A row of the class "unknown" or "harmless" names no cause.
match(text) := _with_cause(first_row(text))

# METADATA
# description: As `match`, for a row of any class.
first_row(text) := _confirmed_rows(text)[0]

# METADATA
# description: As `match`, for what Nova or a kubelet says. The rows on a controller's own start, login and connections do not apply.
match_from_server(text) := _with_cause([row |
	some row in _confirmed_rows(text)
	not row.class in {"start", "credentials", "connection"}
][0])

# METADATA
# description: As `match`, among the rows that need nothing from the snapshot. A rule that calls it reads no further source.
match_words(text) := _with_cause([row | some row in _rows(text); _needs_no_proof(row)][0])

_with_cause(row) := row if not row.class in {"unknown", "harmless"}

_confirmed_rows(text) := [row | some row in _rows(text); _confirmed(row, text)]

_rows(text) := [row |
	failure := regex.replace(text, _expired_token, "${1}")
	some batch in _batches
	regex.match(batch.signature, failure)
	some row in batch.rows
	regex.match(row.signature, failure)
]

# Every token expires. When the next login fails, gophercloud prints that harmless 401 before the login's own error.
_expired_token := `(?s)Unable to re-authenticate: .+?: ((?:Post|Get) \\?"?http|Expected HTTP response code)`

_built_in := array.flatten([_start, _access, _compute, _network, _load_balancers, _volumes, _nodes, _general])

_built_in_names := {row.name | some row in _built_in}

_extensions := {name: row | some name, row in data.failures; is_object(row)}

_added := [{"name": name, "class": "other"} | some name, _ in _extensions; not name in _built_in_names]

# OPA keeps only 100 compiled patterns, so trying each row would compile each again for every message.
_batches := [{"rows": rows, "signature": signature} |
	some start in numbers.range_step(0, count(table), 16)
	rows := array.slice(table, start, start + 16)
	signature := concat("", ["(?:", concat(")|(?:", [row.signature | some row in rows]), ")"])
]

_needs_no_proof(row) if object.keys(row) & {"found", "missing", "unless"} == set()

_confirmed(row, _) if _needs_no_proof(row)

# An administrator's snapshot also has what is deleted or is another project's, which no controller here could see.
_confirmed(row, text) if {
	found := _objects[row.found][_named_id(row, text)]
	not object.get(found, "status", "") in {"DELETED", "SOFT_DELETED"}
	not _is_foreign(found)
}

_confirmed(row, text) if sources.lookup(row.missing, _named_id(row, text)) == "not-found"

_confirmed(row, text) if {
	known := object.get(_objects, row.unless, {})
	not _named_id(row, text) in object.keys(known)
}

_is_foreign(resource) if {
	some field in ["project_id", "tenant_id", "os-vol-tenant-attr:tenant_id"]
	resource[field] != input.cloud.project_id
}

_named_id(row, text) := regex.find_all_string_submatch_n(row.signature, text, 1)[0][1]

_objects := {
	"Server": cloud.servers, "Network": cloud.networks, "Subnet": cloud.subnets, "Router": cloud.routers,
	"SecurityGroup": cloud.groups, "LoadBalancer": loadbalancers.by_id, "Volume": volumes.by_id, "Node": _nodes_with_their_server,
	"UnlockedServer": {id: server | some id, server in cloud.servers; server.locked == false},
	"IdleServer": {id: server | some id, server in cloud.servers; [server.status, server["OS-EXT-STS:task_state"]] == ["ACTIVE", null]},
}

# The cloud controller looks for a server by the Node's providerID, or else by its name.
_nodes_with_their_server := {name: server | some name, server in nodes.server; _is_findable(name, server)}

_is_findable(name, server) if {
	server.name == name
	object.get(nodes.by_name[name], ["spec", "providerID"], "") == ""
}

_is_findable(name, server) if endswith(nodes.by_name[name].spec.providerID, server.id)
