# METADATA
# title: No kubelet's serving certificate waits for approval
# description: |
#   Finds a pending kubelet-serving CSR that names addresses or host names which the node's Machine lacks,
#   and says whether the server really has the addresses. Any other such request is a finding after the grace period.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.servers, openstack.ports]
#   optional: [kubernetes.certificatesigningrequests]
#   why: Until the certificate is issued, `kubectl logs`, `exec` and metrics fail for the node.
#   fix: |
#     If the server has the address, `addresses/machine-incomplete` adds it to the Machine. If not, the request must
#     not be approved. The plugin never approves or changes one.
package rules.addresses.csr_blocked

import data.lib.internal.addresses
import data.lib.lifecycle
import data.lib.machines
import data.lib.nodes
import data.lib.sources
import data.lib.suggest
import data.lib.symptom

not_applicable if {
	count(machines.by_key) + count(machines.doubts) == 0
	count(_waiting) == 0
}

findings contains finding if some finding in _for_machines

# A kubelet makes a new request every 15 minutes, so the finding is on its Node and is as old as the first of them.
findings contains lifecycle.for_node(name, symptom.after_grace(since, "the request is new", finding)) if {
	some name, requests in _waiting
	not name in {explained.evidence.node | some explained in _for_machines}
	since := symptom.earliest([csr.metadata.creationTimestamp | some csr in requests])
	latest := max([[csr.metadata.creationTimestamp, csr.metadata.name, csr] | some csr in requests])[2]
	finding := {
		"subject": nodes.ref(name),
		"cause": "Nothing has approved the kubelet's serving certificate",
		"message": $"its kubelet's certificate request {latest.metadata.name} waits for approval, so reading its pods' logs may fail",
		"evidence": {"since": since},
		"advice": _unapproved_advice(name, latest),
	}
}

_waiting := {name: requests | some name, requests in addresses.pending_requests; requests != []; nodes.by_name[name]}

_unapproved_advice(name, csr) := $"Do not approve the request, because {csr.spec.username} made it and not the node." if {
	csr.spec.username != $"system:node:{name}"
} else := _advice({"not_on_server": foreign}) if {
	foreign := addresses.requested(csr) - addresses.of_server(nodes.server_id[name])
	foreign != set()
} else := suggest.command(
	"Kubernetes approves no serving certificate by itself. Run or repair an approver, or read the request and approve it:",
	["kubectl", "describe", "csr", "--", csr.metadata.name],
)

_for_machines contains lifecycle.for_node(name, finding) if {
	some name, machine in machines.of_node
	some csr in addresses.pending_requests[name]
	lacking := addresses.requested(csr) - addresses.reported(machine.object)
	evidence := {
		"node": name,
		"machine": machine.key,
		"on_server": lacking & addresses.of_server(machine.server_id),
		"not_on_server": lacking - addresses.of_server(machine.server_id),
		"host_names": {host | some host in csr.decoded.dns_names; not lower(host) in _host_names(machine.object)},
	}
	parts := [$"{concat(", ", evidence[field])}{remark}" |
		some [field, remark] in [["on_server", " (the server has it)"], ["not_on_server", " (not the server's)"], ["host_names", ""]]
		count(evidence[field]) > 0
	]
	count(parts) > 0
	finding := {
		"subject": {"kind": "CertificateSigningRequest", "name": csr.metadata.name},
		"cause": "The request names what the node's Machine lacks",
		"message": $"node {name} asks for {concat(" and ", parts)}, which Machine {machine.ref.name} lacks",
		"evidence": evidence,
		"advice": _advice(evidence),
		"caused_by": array.concat(
			[{"rule": "addresses/machine-incomplete", "subject": machine.ref} | count(evidence.on_server) > 0],
			[{"rule": "addresses/node-stale", "subject": nodes.ref(name)} | count(evidence.not_on_server) > 0],
		),
	}
}

skipped contains reason if some reason in machines.doubts

skipped contains sources.problem("kubernetes.certificatesigningrequests") if {
	count(machines.by_key) > 0
	sources.unknown("kubernetes.certificatesigningrequests")
}

_host_names(machine) := {trim_suffix(lower(entry.address), ".") |
	some entry in machine.status.addresses
	entry.type in {"InternalDNS", "ExternalDNS", "Hostname"}
}

_advice(evidence) := "Do not approve the request. Find out why the kubelet claims an address that its server does not have." if {
	count(evidence.not_on_server) > 0
} else := "Make the node's host name, and any hostname in the server's metadata, the same as the Machine's." if {
	count(evidence.host_names) > 0
} else := suggest.command(
	"Add the address to the Machine:",
	["kubectl", "openstack", "reconcile", ["--rule", "addresses/machine-incomplete"], "--apply", ["--allow", "disruptive"]],
)
