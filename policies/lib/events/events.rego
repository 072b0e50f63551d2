# METADATA
# title: Warning Events, and the reason in a long message
# description: |
#   A snapshot holds the Warning Events of the objects that depend on OpenStack. Kubernetes keeps an Event for
#   about an hour, and an older snapshot has none, so an object without Events may still be failing.
# custom:
#   optional: [kubernetes.events]
package lib.events

import data.lib.lifecycle

# METADATA
# description: The array of Warning Events of a Kubernetes object, oldest first. Call it as `events.of("Service", service)`.
of(kind, resource) := [found | some [_, _, found] in sort(dated)] if {
	key := _key(kind, resource.metadata)
	dated := [[lifecycle.time_ns(last_seen(event)), i, event] |
		some i, event in _by_object[key]
		_same_object(event.involvedObject, resource.metadata)
	]
}

# METADATA
# description: When an Event last happened.
last_seen(event) := _first_time([
	object.get(event, ["series", "lastObservedTime"], null), object.get(event, "lastTimestamp", null),
	object.get(event, "eventTime", null), object.get(event, ["metadata", "creationTimestamp"], null),
])

# METADATA
# description: When an Event first happened.
first_seen(event) := _first_time([object.get(event, "firstTimestamp", null), object.get(event, "eventTime", null), last_seen(event)])

# METADATA
# description: |
#   When an array of Events from `of` began, if they show a failure that has lasted longer than the grace period and
#   still goes on. Otherwise undefined.
failing_since(found) := since if {
	latest := found[count(found) - 1]
	_goes_on(latest)
	[first, since] := min({[lifecycle.time_ns(first_seen(event)), first_seen(event)] | some event in found})
	lifecycle.time_ns(last_seen(latest)) - first >= _shortest_failure_ns
	not lifecycle.recent(since)
}

# METADATA
# description: |
#   The reason in a controller's message, on one line and without secrets. It is OpenStack's own answer where the
#   message holds one, and otherwise the end of the message.
reason(text) := _ending(_unescaped(answers[count(answers) - 1][1])) if {
	response := regex.replace(text, `(?s)^.*but got \d+ instead:?`, "")
	answers := regex.find_all_string_submatch_n(_answer, replace(response, `\"`, "'"), -1)
	answers != []
} else := _ending(regex.replace(regex.replace(text, _preamble, ""), _request, ":"))

# METADATA
# description: As `reason`, after the step that failed and its request. An answer such as "Access was denied" says little alone.
reason_in_context(text) := _ending($"{step}: {reason(text)}") if {
	regex.match(_answer, text)
	before := regex.replace(regex.replace(text, _preamble, ""), `(?s),? (?:but got \d+ instead|error message:).*$`, "")
	not regex.match(_answer, before)
	step := regex.replace(before, `Expected HTTP response code \[[\d ]*\] when accessing |https?://[^/\s]*`, "")
} else := reason(text)

# METADATA
# description: The text with passwords, tokens and keys replaced by `[redacted]`.
redacted(text) := regex.replace(without_keys, _secret_field, "${1}[redacted]") if {
	without_userinfo := regex.replace(text, `(://[^/\s:@]*:)[^/\s]+@`, "${1}[redacted]@")
	without_keys := regex.replace(without_userinfo, _secret_shape, "[redacted]")
}

# Controllers retry at least every five minutes, and Kubernetes drops some of the Events that repeat.
_goes_on(event) if _minutes_ago(event) < 10

# A series, as the scheduler writes it, is renewed only every 30 minutes.
_goes_on(event) if {
	event.series.lastObservedTime
	_minutes_ago(event) < 35
}

# Before 1.32 a Service's Normal Events used up the budget of its Warnings. A sync that starts again and never ends still fails.
_goes_on(event) if {
	event.reason == "SyncLoadBalancerFailed"
	key := _key("Service", event.involvedObject)
	later := [each | some each in _syncs; _key("Service", each.involvedObject) == key; _minutes_ago(each) <= _minutes_ago(event)]
	{each.reason | some each in later} == {"EnsuringLoadBalancer"}
	min({_minutes_ago(each) | some each in later}) < 10
}

_syncs := [event | some event in input.kubernetes.events; event.reason in {"EnsuringLoadBalancer", "EnsuredLoadBalancer"}]

_minutes_ago(event) := (lifecycle.now_ns - lifecycle.time_ns(last_seen(event))) / 60000000000

_shortest_failure_ns := 60000000000

_longest_reason := 300

_answer := `['"](?:faultstring|message)['"]\s*:\s*['"](.+?)['"]\s*(?:,\s*['"]\w+['"]\s*:|\})`

_preamble := concat("|", [
	`\(combined from similar events\): `, `Error (?:syncing|updating|deleting) load balancer[^:]*: `,
	`failed to (?:ensure|delete) load balancer: `, `(?s)^.*rpc error: code = \w+ desc = `,
])

_request := `(?s) \{".*\}:`

_secret_shape := `(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*KEY-----|$)|gAAAA[\w=-]{20,}|eyJ[\w-]+\.[\w-]+\.[\w-]+`

_secret_field := concat("", [
	`(?i)((?:(?:password|passwd|adminPass|[-_"']secret|token|user_?data)\\?["']?\s*[:=]\s*|\bsecret=|Bearer\s+|Authorization:\s*Basic\s+))`,
	`(?:\\"(?:[^"\\]|\\[^"])*\\"|"(?:[^"\\]|\\.)*"|'[^']*'|[^\s,;&}]+)`,
])

_unescaped(text) := strings.replace_n({`\n`: " ", `\\n`: " ", `\'`: "'"}, text)

_ending(text) := _shortened(trim_right(trim_space(regex.replace(redacted(text), `\s+`, " ")), ". "))

_shortened(line) := line if {
	count(line) <= _longest_reason
} else := $"...{substring(line, count(line) - _longest_reason, -1)}"

_first_time(candidates) := [text | some text in candidates; is_string(text)][0]

_key(kind, reference) := concat("/", [kind, object.get(reference, "namespace", ""), reference.name])

_keyed := [[_key(event.involvedObject.kind, event.involvedObject), event] |
	some event in input.kubernetes.events
	event.type == "Warning"
]

_by_object := {key: found |
	some key in {entry[0] | some entry in _keyed}
	found := [entry[1] | some entry in _keyed; entry[0] == key]
}

# An object that was made again does not inherit Events. The kubelet writes a Node's name in place of its UID.
_same_object(reference, metadata) if object.get(reference, "uid", "") in {"", metadata.name, object.get(metadata, "uid", "")}

_same_object(_, metadata) if not metadata.uid

# METADATA
# description: The references of the objects of each kind that have Events.
involved := {kind: references |
	some kind in {event.involvedObject.kind | some event in input.kubernetes.events}
	references := {object.filter(event.involvedObject, {"namespace", "name"}) |
		some event in input.kubernetes.events
		event.involvedObject.kind == kind
	}
}
