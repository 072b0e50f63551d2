# METADATA
# title: What the snapshot knows
# description: |
#   A rule is skipped when a source that it reads, itself or through the library, is unknown.
#   A package or rule that lists the source under `custom.optional` takes that duty on itself,
#   and uses these functions to say when a verdict depends on what is missing.
package lib.sources

# METADATA
# description: The state of a source such as "openstack.ports".
state(name) := object.get(input.sources, [name, "state"], "not-collected")

# METADATA
# description: The source's list is whole.
complete(name) if state(name) == "complete"

# METADATA
# description: The source was refused, failed or was not collected, so its list says nothing.
unknown(name) if not state(name) in {"complete", "absent"}

# METADATA
# description: A phrase that says why the source is unknown.
problem(name) := $"{name} is {state(name)} ({input.sources[name].detail})" if {
	input.sources[name].detail
} else := $"{name} is {state(name)}"

# METADATA
# description: The result of reading an unlisted ID directly, or "not-tried".
lookup(kind, id) := object.get(_lookups, $"{kind}/{id}", "not-tried")

# METADATA
# description: The API itself said that this ID does not exist.
gone(kind, id) if lookup(kind, id) == "not-found"

_lookups := {$"{entry.kind}/{entry.id}": entry.result | some entry in input.lookups}
