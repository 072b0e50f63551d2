# Edits of a Service that are exact. Each gives a finding its advice, and the `patch` that `reconcile -o patch` prints.
# A finding's patch is a merge patch for its subject.
package lib.internal.edits

import data.lib.services
import data.lib.suggest

# Sets one of the cloud controller's annotations.
annotate(sentence, key, name, value) := {
	"advice": suggest.command(sentence, services.annotate(key, [$"{annotation}={value}"])),
	"patch": {"metadata": {"annotations": {annotation: value}}},
} if {
	annotation := $"loadbalancer.openstack.org/{name}"
}

# Sets a field of the spec.
set_field(sentence, name, value) := {
	"advice": $"{sentence} Set spec.{name} to {value}.",
	"patch": {"spec": {name: value}},
}
