# METADATA
# title: Findings for symptoms
# description: |
#   The grace period, and quoting what a controller or OpenStack said.
#   A quote is {"source", "text"}, and lists of quotes put the most telling one first.
#   A quote of Nova or a kubelet, and not of a controller, has "from_server": true.
package lib.symptom

import data.lib.events
import data.lib.failures
import data.lib.lifecycle
import data.lib.nodes
import data.lib.suggest

# METADATA
# description: The finding as it stands, or as info while the time lies within the grace period.
after_grace(since, reason, finding) := lifecycle.in_transition(reason, finding) if {
	lifecycle.recent(since)
} else := finding

# METADATA
# description: |
#   The finding with the reason from the first quote in its message, and every quote whole in its evidence.
#   If `lib.failures` knows that quote, the finding gets its cause, and its way out as the first advice.
quoting(quotes, finding) := object.union(only_quoting(quotes, object.remove(finding, {"ruled_out"})), {
	"cause": row.cause,
	"advice": _advice(row, finding),
	"evidence": {"failure": object.filter(row, {"name", "class"})},
}) if {
	row := failure(quotes[0])
} else := _with_quotes(quotes, events.reason_in_context(quotes[0].text), finding) if {
	quotes != []
} else := finding

# METADATA
# scope: document
# description: The row of `lib.failures` that names the cause in a quote. Undefined for an unknown failure.
failure(quote) := failures.match_from_server(quote.text) if quote.from_server

failure(quote) := failures.match(quote.text) if not quote.from_server

# METADATA
# description: As `only_quoting`, with the way out of a known refusal as the first advice. It reads no source to confirm the refusal.
advising(quotes, finding) := only_quoting(quotes, object.union(finding, {"advice": advice})) if {
	advice := _advice(failures.match_words(quotes[0].text), finding)
} else := only_quoting(quotes, finding)

_advice(row, finding) := array.flatten([
	suggest.commands($"{trim_suffix(row.cause, ".")}. {_fix(row, finding)}", [row.command | row.command]),
	object.get(finding, "advice", []),
])

# Cluster API's provider meets the same refusals as the cloud controller, but reads neither cloud.conf nor annotations.
_fix(row, finding) := row.cluster_api_fix if {
	_is_of_cluster_api(finding)
} else := row.fix

_is_of_cluster_api(finding) if regex.match(`^(OpenStack|Machine|Cluster$)`, finding.subject.kind)

_is_of_cluster_api(finding) if finding.evidence.role == "machine controller"

# METADATA
# description: As `quoting`, for a finding whose rule has found the cause itself.
only_quoting(quotes, finding) := _with_quotes(quotes, events.reason(quotes[0].text), finding) if {
	quotes != []
} else := finding

_with_quotes(quotes, reason, finding) := object.union(finding, {
	"message": $`{finding.message}. {quotes[0].source} says: "{reason}"`,
	"evidence": {"quotes": [object.union(object.remove(quote, {"from_server"}), {"text": events.redacted(quote.text)}) |
		some quote in quotes
	]},
})

# METADATA
# description: |
#   The finding with an array of causes from the snapshot, each {"text", "advice", "links"}, and with its quotes.
#   The catalogue of failures is asked only if the array is empty.
explaining(causes, quotes, finding) := quoting(quotes, finding) if {
	causes == []
} else := only_quoting(quotes, object.union(object.remove(finding, {"ruled_out"}), {
	"message": concat("; ", array.concat([finding.message], [cause.text | some cause in causes])),
	"advice": array.concat([cause.advice | some cause in causes], array.flatten([object.get(finding, "advice", [])])),
	"caused_by": array.concat([link | some cause in causes; some link in cause.links], object.get(finding, "caused_by", [])),
}))

# METADATA
# description: The last of an array of Events from `events.of`, as a list of at most one quote.
last_event(found) := [{"source": "The last Event", "text": event.message, "reason": reason, "time": events.last_seen(event)} |
	event := found[count(found) - 1]
	reason := object.get(event, "reason", "")
]

# METADATA
# description: The fault of a server, as a list of at most one quote. Nova keeps an old fault on a server that works again.
nova_fault(server) := [{"source": "Nova", "text": server.fault.message, "from_server": true} |
	server.status == "ERROR"
	server.fault.message != ""
]

# METADATA
# description: The condition of that type in an object's status.
condition(resource, type) := [entry | some entry in resource.status.conditions; entry.type == type][0]

# METADATA
# description: A condition's message, as a list of at most one quote.
condition_quote(entry) := [{"source": $"Its condition {entry.type}", "text": entry.message} | entry.message != ""]

# METADATA
# description: The words " since TIME", or nothing for a time that is not known.
since(text) := $" since {time.format(seconds * 1000000000)}" if {
	seconds := floor(lifecycle.time_ns(text) / 1000000000)
} else := ""

# METADATA
# description: The earliest of some times, of which any may be null. It is null if all are.
earliest(times) := found[1] if {
	found := min({[lifecycle.time_ns(text), text] | some text in times})
} else := null

# METADATA
# description: The latest of some times, as `earliest`.
latest(times) := found[1] if {
	found := max({[lifecycle.time_ns(text), text] | some text in times})
} else := null

# METADATA
# description: A Kubernetes object as a finding's subject.
ref(kind, resource) := object.union({"kind": kind}, object.filter(resource.metadata, {"namespace", "name"}))

# METADATA
# description: The state of a server that does not run, for a message. Undefined for one that runs, and for a deleted one.
stopped_state(server) := server.status if {
	not server.status in {"ACTIVE", "MIGRATING", "PASSWORD", "VERIFY_RESIZE", "SOFT_DELETED", "DELETED"}
} else := $"{server.status} but {power}" if {
	server.status == "ACTIVE"
	power := _power_states[server["OS-EXT-STS:power_state"]]
}

# METADATA
# description: The set of states of a server that someone has switched off.
off_states := {"SHUTOFF", "PAUSED", "SUSPENDED", "SHELVED", "SHELVED_OFFLOADED"}

# METADATA
# description: The Node's server has plainly stopped, and nothing shows that this is planned or passing.
is_outage(name) if {
	server := nodes.server[name]
	stopped_state(server)
	server.status in (off_states | {"ACTIVE", "ERROR", "RESCUE"})
	not _is_excused(name, server)
}

_is_excused(name, server) if {
	lifecycle.recent(object.get(server, "updated", null))
	_looks_planned(name, server)
}

_looks_planned(name, _) if name in lifecycle.leaving

_looks_planned(name, _) if nodes.by_name[name].spec.unschedulable == true

# Nova is already doing something with the server, such as starting it.
_looks_planned(_, server) if is_string(server["OS-EXT-STS:task_state"])

_power_states := {3: "paused", 4: "shut down", 6: "crashed", 7: "suspended"}
