package lib.failures

# METADATA
# scope: document
# description: The messages for what is wrong in `data.failures`. `lib.preflight` stops the command with them.
mistakes contains "failures in a policy directory's data must map each row's name to its fields; see docs/symptoms.md" if {
	some entry in ({data.failures} | {entry | some entry in data.failures})
	not is_object(entry)
}

mistakes contains $"failures.{name}.{field} in a policy directory's data {problem}; see docs/symptoms.md" if {
	some name, row in _extensions
	some field, value in row
	problem := _problem(field, value)
}

mistakes contains $"failures.{name} in a policy directory's data needs a {field}; see docs/symptoms.md" if {
	some name, row in _extensions
	not name in _built_in_names
	some field in ({"signature", "cause", "fix"} - object.keys(row))
}

_types := {
	"signature": "string", "class": "string", "cause": "string", "fix": "string", "cluster_api_fix": "string", "command": "array",
	"found": "string", "missing": "string", "unless": "string", "enabled": "boolean",
}

_kinds := {"Server", "Network", "Subnet", "Router", "SecurityGroup", "LoadBalancer", "Volume", "Node", "UnlockedServer", "IdleServer"}

_problem(field, value) := $"is not a field; the fields are {concat(", ", object.keys(_types))}" if {
	not _types[field]
} else := $"must be of type {_types[field]}" if {
	type_name(value) != _types[field]
} else := "must be a regular expression that an empty message does not match" if {
	field == "signature"
	not _tells_apart(value)
} else := $"must be one of {concat(", ", _kinds)}" if {
	field in {"found", "missing", "unless"}
	not value in _kinds
} else := "must be a list of arguments, each a string" if {
	field == "command"
	{is_string(word) | some word in value} != {true}
}

_tells_apart(signature) if {
	regex.is_valid(signature)
	not regex.match(signature, "")
}
