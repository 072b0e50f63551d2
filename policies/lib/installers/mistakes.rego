# Checks `data.installers`. A misspelt field would otherwise change nothing, and give no sign.
package lib.installers

import data.lib.reach

# METADATA
# scope: document
# description: The messages for what is wrong in `data.installers`. lib.preflight stops the command with them.
mistakes contains "installers in a policy directory's data must map each installer's name to its fields; see docs/installers.md" if {
	some entry in ({data.installers} | {entry | some entry in data.installers})
	not is_object(entry)
}

mistakes contains $"installers.{key}.{path} in a policy directory's data {problem}; see docs/installers.md" if {
	some key, entry in _extensions
	some [path, problem] in (_field_mistakes(entry) | _content_mistakes(entry))
}

_examples := object.union(_defaults, {"title": "", "builds_on": "", "enabled": true})

_field_mistakes(entry) := {[field, _field_problem(field, value)] | some field, value in entry}

_field_problem(field, value) := $"is not a field; the fields are {concat(", ", object.keys(_examples))}" if {
	not field in object.keys(_examples)
} else := $"must be of type {type_name(_examples[field])}" if {
	type_name(value) != type_name(_examples[field])
} else := "must be two ports, the first and the last" if {
	endswith(field, "_ports")
	[is_number(port) | some port in value] != [true, true]
}

_content_mistakes(entry) := union({
	{[$"signs.{kind}", $"is not a kind of sign; the kinds are {concat(", ", _sign_kinds)}"] |
		some kind, _ in entry.signs
		not kind in _sign_kinds
	},
	{[$"signs.{kind}", "must be a list of regular expressions"] | some kind, patterns in entry.signs; not _valid_patterns(patterns)},
	{["marks", "must be a list of regular expressions"] | patterns := entry.marks; not _valid_patterns(patterns)},
	{[$"fixes.{topic}", $"is not a topic; the topics are {concat(", ", object.keys(_defaults.fixes))}"] |
		some topic, _ in entry.fixes
		not _defaults.fixes[topic]
	},
	{[$"traffic[{i}]", "needs a name and a protocol; its ports must be numbers, and from and to are nodes, control-plane or etcd"] |
		some i, flow in entry.traffic
		not _valid_traffic(flow)
	},
})

_sign_kinds := {kind.key | some kind in _evidence}

_valid_patterns(patterns) if {
	is_array(patterns)
	every pattern in patterns {
		regex.is_valid(pattern)
	}
}

_valid_traffic(flow) if {
	is_string(flow.name)
	reach.all_ports(flow.protocol)
	{object.get(flow, "from", "nodes"), object.get(flow, "to", "nodes")} - {"nodes", "control-plane", "etcd"} == set()
	object.get(flow, "severity", "error") in {"error", "warning", "info"}
	every field in ["port", "last_port"] {
		is_number(object.get(flow, field, 1))
	}
}
