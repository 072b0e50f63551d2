# What the controllers' pods say, as quotes for `lib.symptom`. A log explains a finding, and never makes or ends one.

# METADATA
# custom:
#   optional: [kubernetes.*, openstack.*]
package lib.internal.logs

import data.lib.events
import data.lib.failures
import data.lib.internal.workloads
import data.lib.lifecycle
import data.lib.sources

# The quotes on an object, with the best line from the log of the controller that has a role.
# The line comes first unless the catalogue knows the first quote. `names` is the set of what the log may call the object,
# and of the CSI sidecars that work on it, such as "sidecar:attacher".
behind(quotes, role, names) := quotes if {
	not _recent[role]
} else := quotes if {
	row := failures.match(quotes[0].text)
	not row.name in _effects
} else := array.concat([line.quote], quotes) if {
	line := _best([each |
		some each in _recent[role]
		_concerns(each, names)
		not _has_ended(each, quotes)
		_says_more(each, names, quotes)
	])
} else := quotes

# These errors say only that a driver does not answer. Its log may say why.
_effects := {"driver-not-registered", "driver-socket", "no-attacher", "no-topology"}

# The quotes on why the pod of a role on one Node is not ready.
on_node(role, node) := _of_pods([pod | some pod in input.kubernetes.controller_logs; pod.node == node; _role(pod) == role])

# The quotes on why a workload's pods are not ready, given its reference.
of_workload(ref) := array.concat(_of_pods(pods), _mounts(ref)) if {
	pods := [pod | some pod in input.kubernetes.controller_logs; _belongs(pod, ref)]
}

# The same for Cluster API's provider. It is empty while one of its pods is ready.
default of_provider := []

of_provider := _of_pods(pods) if {
	pods := [pod | some pod in input.kubernetes.controller_logs; pod.management]
	not {true} in {{container.ready | some container in pod.containers} | some pod in pods}
}

# The entries of a finding's `ruled_out` for the controller that has a role.
ruled_out(role) := {"controllers/not-ready": $"the {role}'s pods and the known errors in its log"} if {
	role in _read
} else := {"controllers/not-ready": $"the {role}'s number of ready pods" | workloads.links({role}) != []}

# The roles of the controllers whose logs were read.
_read contains role if {
	some pod in input.kubernetes.controller_logs
	count(pod.containers) > 0
	count([container | some container in pod.containers; container.detail]) == 0
	role := _role(pod)
}

# Why logs were wanted and not read.
problem := sources.problem("kubernetes.controller_logs") if {
	sources.state("kubernetes.controller_logs") in {"forbidden", "failed"}
} else := min({container.detail | some pod in input.kubernetes.controller_logs; some container in pod.containers})

_belongs(pod, ref) if [pod.metadata.namespace, pod.workload] == [ref.namespace, ref.name]

_belongs(pod, ref) if {
	pod.management
	pod.metadata.namespace == ref.namespace
	startswith(pod.metadata.name, $"{ref.name}-")
}

_role(pod) := "machine controller" if {
	pod.management
} else := min({entry.role | some entry in workloads.controllers; _belongs(pod, entry.ref)})

_line(pod, container, line) := {
	"quote": {"source": $"The log of pod {pod.metadata.namespace}/{pod.metadata.name}", "text": line.message, "time": line.time},
	"row": row,
	"words": ({word | some word in regex.split(`[^\w.-]+|\.(?:\s|$)`, line.message)} | _keys(line.message)),
	"sidecars": {$"sidecar:{name}" | some name in regex.find_n(_sidecars, container.name, 1)},
} if {
	row := failures.first_row(line.message)
	row.class != "harmless"
}

_sidecars := `provisioner|attacher|resizer|snapshotter|registrar|liveness`

# A log writes namespace/name, or in JSON the two apart.
_keys(text) := {key | some key in regex.find_n(`[a-z0-9-]+/[a-z0-9.-]*[a-z0-9]`, text, -1)} | {$"{found[2]}/{found[1]}" |
	some found in regex.find_all_string_submatch_n(`"name":"([^"]+)","namespace":"([^"]+)"`, text, -1)
}

_all := [[_role(pod), _line(pod, container, line)] |
	some pod in input.kubernetes.controller_logs
	some container in pod.containers
	some line in container.lines
]

# A controller that still fails has tried again within this time. Cluster API's provider waits up to 17 minutes.
_recent := {role: lines |
	some role in {entry[0] | some entry in _all}
	limit := object.get({"machine controller": 18}, role, 6)
	lines := [entry[1] | some entry in _all; entry[0] == role; _minutes(entry[1].quote.time, input.takenAt) <= limit]
}

_minutes(from, to) := (lifecycle.time_ns(to) - lifecycle.time_ns(from)) / 60000000000

_concerns(line, names) if count(line.words & names) > 0

# A controller that cannot log in or connect fails for every object. A line that names one is evidence only for that one.
_concerns(line, names) if {
	_stops_everything(line.row)
	line.sidecars - names == set()
	count(line.words & _objects) == 0
	not regex.match(`(?:^|[^-\w]|pvc-)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`, line.quote.text)
	not regex.match(`\b(?:service|node|ingress|syncing)[ =]["']?(?:\S+[/:]|\[redacted\])`, line.quote.text)
	_minutes(line.quote.time, input.takenAt) <= 6
}

_stops_everything(row) if row.class in {"credentials", "connection", "start"}

_stops_everything(row) if row.name in {"no-octavia", "no-cinder"}

_objects := {node.metadata.name | some node in input.kubernetes.nodes} | {$"{each.metadata.namespace}/{each.metadata.name}" |
	some list in ["services", "ingresses", "persistentvolumeclaims", "clusters", "machines"]
	some each in input.kubernetes[list]
}

# Each failure is logged as it happens. So an Event that is newer than the line shows another failure.
_has_ended(line, quotes) if _minutes(line.quote.time, quotes[0].time) > 2

# A fresh Event with a reason of its own shows that the controller works, whatever a standby or a passing error has logged.
_says_more(_, _, quotes) if not _gives_a_reason(quotes)

_says_more(line, names, _) if {
	line.row.class != "unknown"
	count(line.words & names) > 0
}

_gives_a_reason(quotes) if {
	_minutes(quotes[0].time, input.takenAt) <= 6
	not regex.match(`(?i)deadline ?exceeded|timed out|code = (Unavailable|Aborted|Canceled)`, quotes[0].text)
	not failures.match(quotes[0].text)
}

# A sidecar fails because its plugin has, and a row with a cause says more than one without.
_best(lines) := line if {
	[_, _, _, _, line] := max({[each.row.class != "unknown", each.sidecars == set(), lifecycle.time_ns(each.quote.time), i, each] |
		some i, each in lines
	})
}

_of_pods(pods) := array.slice(
	array.flatten([
		[quote | some pod in pods; some container in _failing(pod); quote := _cannot_run(pod, container)],
		[line.quote | line := _best([each | some pod in pods; some container in _failing(pod); some each in _last_words(pod, container)])],
		[{"source": "The scheduler", "text": pod.unscheduled.message} | some pod in pods],
		[quote | some pod in pods; some container in _failing(pod); quote := _exit(pod, container)],
	]),
	0, 3,
)

_failing(pod) := [container | some container in pod.containers; not container.ready]

_status(pod, container, text) := {"source": $"The status of pod {pod.metadata.name}", "text": $"container {container.name}: {text}"}

_cannot_run(pod, container) := _status(pod, container, $"{container.waiting.reason}: {message}") if {
	not container.waiting.reason in {"CrashLoopBackOff", "ContainerCreating", "PodInitializing"}
	message := container.waiting.message
} else := _status(pod, container, "OOMKilled") if {
	container.terminated.reason == "OOMKilled"
}

_exit(pod, container) := _status(pod, container, $"exit code {code}") if code := container.terminated.exitCode

# An error that a container survived for long is not why it ended.
_last_words(pod, container) := [_line(pod, container, line) | some line in container.lines; _is_late(container, line)]

_is_late(container, line) if _minutes(line.time, container.terminated.finishedAt) <= 1

_is_late(container, line) if {
	not container.terminated
	_minutes(line.time, input.takenAt) <= 6
}

# Events are in the shipped role, so a missing Secret is named without the right to read pods.
_mounts(ref) := array.slice(
	[{"source": "An Event of its pod", "text": event.message} |
		some pod in events.involved.Pod
		pod.namespace == ref.namespace
		regex.match(`^((-[a-z0-9]{6,10})?-[a-z0-9]{5}|-\d+)$`, trim_prefix(pod.name, ref.name))
		some event in array.reverse(events.of("Pod", {"metadata": pod}))
		event.reason == "FailedMount"
		contains(event.message, "SetUp failed")
		_minutes(events.last_seen(event), input.takenAt) <= 10
	],
	0, 1,
)
