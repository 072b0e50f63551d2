# The controllers of Cluster API, and the identity with which its provider logs in.
package lib.internal.provisioning

import data.lib.internal.logs
import data.lib.internal.workloads
import data.lib.machines
import data.lib.sources

_roles := {"machine controller", "Cluster API controller"}

# The links from a finding to those on the controllers.
controller_links := workloads.links(_roles)

# One of the controllers has no ready pod.
controller_is_down if {
	some entry in workloads.down
	entry.role in _roles
}

controller_is_down if logs.of_provider != []

# The command that shows the log of the provider. Unless its Deployment is known, it is where clusterctl installs it.
log_command := log_of(ref) if {
	ref := min({entry.ref | some entry in workloads.controllers; entry.role == "machine controller"})
} else := log_of({"namespace": "capo-system", "name": "capo-controller-manager"})

# The command that shows the log of a Deployment of the management cluster.
log_of(ref) := ["kubectl", "logs", "--management", ["-n", ref.namespace], "--", $"deployment/{ref.name}"]

# The quotes of an array of {"kind", "object"}, with what the provider's log says of those objects.
quotes_and_log(objects) := logs.behind(quotes(objects), "machine controller", {_key(part.object) | some part in objects})

# The identityRef that applies to the spec of one of the provider's objects. It is empty for other providers.
identity(spec) := object.union({"type": "Secret"}, spec.identityRef) if {
	spec.identityRef
} else := object.union({"type": "Secret"}, machines.openstack_cluster.spec.identityRef) if {
	machines.openstack_cluster.spec.identityRef
} else := {}

# The words for that identityRef.
identity_wording(spec) := $"the identityRef {name}" if {
	name := identity(spec).name
} else := "its credentials"

# The array of at most one cause: the identity of one of the provider's objects does not exist.
missing_identity(resource) := [{
	"cause": "The provider's credentials do not exist",
	"text": $"the {kind} {id} with the provider's credentials does not exist",
	"advice": $"Restore the {kind}.",
	"links": [],
} |
	ref := identity(object.get(resource, "spec", {}))
	[kind, id] := {
		"Secret": ["Secret", $"{resource.metadata.namespace}/{ref.name}"],
		"ClusterIdentity": ["OpenStackClusterIdentity", ref.name],
	}[ref.type]
	sources.gone(kind, id)
]

# The advice for what waits because it is paused.
unpause := "Unless a move or a backup is under way, remove spec.paused and the annotation cluster.x-k8s.io/paused."
