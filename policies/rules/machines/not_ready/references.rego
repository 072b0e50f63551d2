# The specs of a Machine, a bastion and an OpenStackCluster, as holders for `lib.internal.specs`.
package rules.machines.not_ready

import data.lib.cloud
import data.lib.internal.provisioning
import data.lib.machines
import data.lib.symptom

_spec(key) := spec if {
	spec := machines.openstack_machine[key].spec
} else := object.get(machines.by_key[key].object, ["spec", "providerSpec", "value"], {})

# What the provider has looked up. It is null until the provider has logged in, and for providers that record nothing.
_resolved(parts) := array.concat([part.object.status.resolved | some part in parts], [null])[0]

_said(quotes) := concat(" ", [quote.text | some quote in quotes])

_machine_holder(key, quotes) := {
	"spec": _spec(key),
	"namespace": machines.by_key[key].ref.namespace,
	"zone": object.get(machines.by_key[key].object.spec, "failureDomain", object.get(_spec(key), "availabilityZone", "")),
	"resolved": _resolved(provisioning.parts(key)),
	"said": _said(quotes),
	"quotes": quotes,
	"look_ahead": _may_look_ahead(_spec(key), quotes),
	"place": "in a new machine template",
}

_bastion_holder(server, quotes) := {
	"spec": object.get(server, "spec", {}),
	"namespace": server.metadata.namespace,
	"zone": object.get(server, ["spec", "availabilityZone"], ""),
	"resolved": _resolved([{"object": server}]),
	"said": _said(quotes),
	"look_ahead": _may_look_ahead(object.get(server, "spec", {}), quotes),
	"place": "in spec.bastion of the OpenStackCluster",
}

# A cluster's references count only once the provider has failed on them, because nothing else ties a new cluster to this project.
_cluster_holder(cluster, quotes) := {
	"spec": object.filter(cluster.spec, {field | some field, error in _cluster_errors; regex.match(error, _said(quotes))}),
	"namespace": cluster.metadata.namespace,
	"zone": "",
	"resolved": {},
	"said": _said(quotes),
	"quotes": quotes,
	"look_ahead": true,
	"place": "in the OpenStackCluster, or in a new one if the provider refuses the change",
}

_cluster_errors := {
	"externalNetwork": `(?i)failed to get external network: (filter matched|.* 404)`,
	"network": `(?i)failed to find network: (filter matched|.* 404)|failed to find subnet`,
	"subnets": `failed to find subnet \d+`,
	"router": `(?i)failed to find router: (filter matched|.* 404)`,
}

# The provider surely uses this project for the spec, and a later mistake would not hide the failure that has happened.
_may_look_ahead(spec, quotes) if {
	_has_built_here
	not _is_no_mistake(quotes)
	provisioning.identity(spec) == provisioning.identity({})
} else := false

_is_no_mistake(quotes) if symptom.failure(quotes[0]).class in {"service", "capacity", "quota", "conflict"}

_has_built_here if {
	some id, _ in machines.server_keys
	cloud.servers[id]
}

_has_built_here if cloud.networks[machines.openstack_cluster.status.network.id].project_id == input.cloud.project_id
