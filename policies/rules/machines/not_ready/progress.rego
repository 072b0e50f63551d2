# What is known where no cause is: how far the provider got, and what that rules out.
package rules.machines.not_ready

import data.lib.internal.provisioning
import data.lib.internal.workloads
import data.lib.machines
import data.lib.suggest

# An array of steps of advice, for a Machine whose quotes name no known failure.
_without_a_cause(key, []) := [suggest.command(sentence, provisioning.log_command) |
	machines.by_key[key].api == "cluster-api"
	not "machine controller" in {entry.role | some entry in workloads.down}
	_cluster_links == []
	sentence := $"The cause is unknown. {_progress(key)} Read the provider's log:"
]

_without_a_cause(_, [server]) := [suggest.command("Nova's fault says why:", ["openstack", "server", "show", "--", server.id]) |
	server.status == "ERROR"
	not server.fault.message
]

_progress(key) := "The provider has made the ports, so it can log in. Next it reads the Secret with the bootstrap data." if {
	some part in provisioning.parts(key)
	count(part.object.status.resources.ports) > 0
} else := "The provider can log in, and has made no port yet." if {
	_resolved(key)
} else := $"The provider has recorded nothing, which is also so if it cannot log in with {_identity(key)}." if {
	machines.by_key[key].object.spec.bootstrap.dataSecretName
} else := "The Machine has no bootstrap data yet, and the provider waits for that."

_identity(key) := $"the identityRef {name}" if {
	name := provisioning.parts(key)[0].object.spec.identityRef.name
} else := "its credentials"
