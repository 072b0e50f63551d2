# Before version 0.15 the provider writes nothing at all on an object for which it cannot log in.
package rules.machines.not_ready

import data.lib.internal.provisioning
import data.lib.lifecycle
import data.lib.suggest

# The array of causes in the identity that an OpenStackMachine or an OpenStackCluster uses.
_login_causes(resource, quotes) := causes if {
	causes := provisioning.missing_identity(resource)
	causes != []
} else := [{
	"cause": "The provider cannot log in",
	"text": $"the provider has since worked for another identity, but has not got past the login with {identity}",
	"advice": suggest.command("Correct those credentials. The provider's log has Keystone's answer:", provisioning.log_command),
	"links": [],
} |
	_is_untouched(resource)
	not provisioning.controller_is_down
	not _is_explained(quotes)
	identity := provisioning.identity_wording(resource.spec)
	working := _identities_at_work_since(resource)
	count(working) > 0
	not provisioning.identity(resource.spec) in working
]

# Cluster API sets the owner. The provider then logs in, and at once adds its finalizer or a condition.
_is_untouched(resource) if {
	count(resource.metadata.ownerReferences) > 0
	object.get(resource.metadata, "finalizers", []) == []
	object.get(resource, "status", {}) == {}
	not resource.metadata.annotations["cluster.x-k8s.io/managed-by"]
	not resource.metadata.labels["cluster.x-k8s.io/watch-filter"]
}

# A provider may watch only one namespace.
_identities_at_work_since(resource) := {provisioning.identity(other.spec) |
	some other in _touched
	other.metadata.namespace == resource.metadata.namespace
	lifecycle.time_ns(other.metadata.creationTimestamp) >= lifecycle.time_ns(resource.metadata.creationTimestamp)
}

_touched := [other |
	some other in array.concat(
		[each | some each in input.kubernetes.openstackservers],
		[each | some each in input.kubernetes.openstackclusters],
	)
	object.get(other, "status", {}) != {}
]
