# What is wrong with the things that a spec names. Providers often say so only in their log.
# A holder is {"spec", "namespace", "zone", "resolved", "said", "look_ahead", "place"}:
# `resolved` is what the provider has looked up, or null if it has not tried, and `said` is the text of its errors.
# With `look_ahead`, a reference counts even if the provider has not failed on it yet. `place` ends a sentence of advice.

# METADATA
# custom:
#   optional: [kubernetes.*, openstack.*]
package lib.internal.specs

import data.lib.sources
import data.lib.suggest

# The array of causes for `symptom.explaining`.
causes(holder) := [object.union({"cause": "The spec names something that does not exist", "links": []}, found) |
	some found in array.flatten([
		[problem | some reference in _references(holder); problem := _problem(holder, reference)],
		[problem | problem := _orc_problem(holder)],
		[problem | problem := _key_problem(holder)],
	])
]

# The set of the kinds whose references were looked up, and each found.
ruled_out(holder) := {reference.kind | some reference in references} - {reference.kind |
	some reference in references
	count(_matches(reference)) != 1
} if {
	references := _references(holder)
}

# The flavor that a spec names.
flavor(spec) := _matches({"kind": "flavor", "param": _flavor_param(spec)})[0]

_problem(holder, reference) := problem if {
	id := reference.param.id
	_is_gone(reference.kind, id)
	true in {holder.look_ahead, contains(holder.said, id)}
	problem := _missing(holder, reference, $"the project has no {reference.kind} with the ID {id}")
}

_problem(holder, reference) := problem if {
	not reference.param.id
	_is_understood(reference)
	_is_in_doubt(holder, reference)
	problem := _mismatch(holder, reference, _matches(reference))
}

_is_gone(kind, id) if sources.gone(_kinds[kind].looked_up_as, id)

_is_gone(kind, id) if {
	not _kinds[kind].looked_up_as
	sources.complete(_kinds[kind].source)
	not id in {each.id | some each in _objects[kind]}
}

# The provider's own failure counts even where we cannot see all that it sees.
_is_in_doubt(holder, reference) if _has_failed(holder, reference.kind)

_is_in_doubt(holder, reference) if {
	holder.look_ahead
	not holder.resolved[object.get(_kinds[reference.kind], "resolved_as", "")]
	not reference.may_be_ignored
	every source in object.get(_kinds[reference.kind], "also_in", []) {
		sources.complete(source)
	}
}

_has_failed(holder, kind) if regex.match(_kinds[kind].refusal, holder.said)

_has_failed(holder, kind) if {
	is_object(holder.resolved)
	field := _kinds[kind].resolved_as
	not holder.resolved[field]
}

_mismatch(holder, reference, matches) := _unlisted_image(holder, reference) if {
	[reference.kind, matches] == ["image", []]
	_unlisted_image(holder, reference)
} else := _missing(holder, reference, $"the project has no {reference.kind} {_wording(reference)}{_hint(reference)}") if {
	matches == []
	sources.complete(_kinds[reference.kind].source)
} else := {
	"cause": "A name in the spec matches several things",
	"text": $"the project has {count(matches)} {reference.kind}s {_wording(reference)}",
	"advice": suggest.command($"Name one {reference.kind} by its ID {holder.place}:", _kinds[reference.kind].list),
} if {
	count(matches) > 1
	_kinds[reference.kind].must_be_one
	not reference.may_be_ignored
	_has_failed(holder, reference.kind)
} else := _missing(holder, reference, $"the {reference.kind} {matches[0].name} is not available") if {
	matches[0].available == false
} else := _unfound_image(holder, reference) if {
	reference.kind == "image"
}

_missing(holder, reference, text) := {
	"text": text,
	"advice": suggest.command($"Name another {reference.kind} {holder.place}:", _kinds[reference.kind].list),
}
