# METADATA
# title: Every Machine lists the addresses of its server
# description: |
#   Finds a Machine that lacks a fixed or floating IP of its server. It is an error where certificate requests are checked
#   against the Machine, as on OpenShift or when one that names the address is pending. Trunk subports and access IPs,
#   which no machine provider reports, count only then, and only if the Node lists them.
# custom:
#   severity: warning
#   requires: [kubernetes.nodes, openstack.servers, openstack.ports]
#   optional: [kubernetes.certificatesigningrequests]
#   why: |
#     An approver refuses a kubelet's serving certificate that names an address which the Machine lacks,
#     and without the certificate `kubectl logs`, `exec` and metrics fail for the node.
#   fix: |
#     The addresses that OpenStack shows on the server are added to the Machine (disruptive), never one that only the
#     Node or a request claims. That lasts until the provider next writes; `--node-ip` keeps an address off the Node.
package rules.addresses.machine_incomplete

import data.lib.cloud
import data.lib.internal.addresses
import data.lib.lifecycle
import data.lib.machines
import data.lib.sources

not_applicable if count(machines.by_key) + count(machines.doubts) == 0

findings contains lifecycle.for_machine(key, object.union(finding, _severity(machine, missing))) if {
	some key, machine in machines.by_key
	missing := _missing[key]
	listed := {entry.address | some entry in missing}
	finding := {
		"subject": machine.ref,
		"cause": "The Machine lacks addresses of its server",
		"message": $"it lacks {concat(", ", listed)} of its server{_blocking(machine, listed)}",
		"evidence": {"missing": missing, "server_id": machine.server_id, "requests": _blocked(machine, listed)},
		"advice": _advice(missing),
		"actions": [_action(machine, entry) | some entry in missing; entry.kind != "access"],
	}
}

skipped contains reason if some reason in machines.doubts

skipped contains $"it is unknown whether an incomplete Machine blocks a CSR: {sources.problem(source)}" if {
	source := "kubernetes.certificatesigningrequests"
	sources.unknown(source)
	some key, _ in _missing
	machines.by_key[key].api == "cluster-api"
}

_missing := {key: missing |
	some key, machine in machines.by_key
	cloud.servers[machine.server_id]
	unlisted := addresses.of_server(machine.server_id) - addresses.reported(machine.object)
	unlisted != set()
	missing := {entry | some entry in addresses.held(machine.server_id); entry.address in unlisted; _due(machine, entry)}
	count(missing) > 0
}

_due(machine, entry) if cloud.ports[entry.port_id].device_id == machine.server_id

_due(machine, entry) if count(_blocked(machine, {entry.address})) > 0

_due(machine, entry) if {
	machine.api == "openshift"
	entry.address in addresses.of_node[machine.node_ref]
}

_blocked(machine, lacking) := {csr.metadata.name |
	some csr in addresses.pending_requests[machine.node_ref]
	count(addresses.requested(csr) & lacking) > 0
}

_blocking(machine, lacking) := $", which blocks CSR {min(_blocked(machine, lacking))}" if {
	count(_blocked(machine, lacking)) > 0
} else := ""

_severity(machine, missing) := {"severity": "error"} if {
	machine.api == "openshift"
} else := {"severity": "error"} if {
	count(_blocked(machine, {entry.address | some entry in missing})) > 0
} else := {}

# An access IP is free text on the server, which proves nothing.
_advice(missing) := "No provider reports an access IP. Clear it on the server, so that the Node drops it." if {
	{entry.kind | some entry in missing} == {"access"}
} else := "An added address stays until the provider next writes the status. Upgrade the provider, or set kubelet's --node-ip."

_action(machine, entry) := {"verb": "machine.add-address", "target": machine.ref, "params": object.union(
	{"address": entry.address, "type": object.get({"floating": "ExternalIP"}, entry.kind, "InternalIP")},
	{"openstack_machine": true | _source_lacks(machine, entry.address)},
)}

_source_lacks(machine, address) if {
	source := machines.openstack_machine[machine.key]
	not address in addresses.reported(source)
}
