# METADATA
# title: Every port that Cluster API made has its machine
# description: >-
#   Finds a port that Cluster API made for this cluster, that is bound to nothing, and that no machine refers to.
#   A port that reserves a virtual IP, which a server's allowed address pair covers, does not count.
# custom:
#   severity: warning
#   requires: [openstack.ports]
#   cleanup: also
#   blocks_network: true
#   optional: [kubernetes.clusters, kubernetes.machines, kubernetes.openstack*, kubernetes.openshift_machines]
#   why: >-
#     It holds an address, and blocks the deletion of the network.
#   fix: >-
#     Delete it (delete).
package rules.leftovers.port

import data.lib.cloud
import data.lib.internal.owners
import data.lib.machines

findings contains finding if {
	some id in owners.leftover_ports
	port := cloud.ports[id]
	addresses := [fixed.ip_address | some fixed in port.fixed_ips]

	finding := object.union(_fix(port), {
		"subject": cloud.ref("Port", port),
		"cause": "A port that Cluster API made has no machine",
		"message": "Cluster API made it for this cluster, and no server or machine uses it",
		"evidence": {"description": port.description, "network_id": port.network_id, "addresses": addresses},
	})
}

skipped contains $"a machine may want an unbound port, but {problem}" if {
	some problem in owners.port_problems
}

_fix(_) := {"advice": "Nothing is changed while the cluster or one of its machines is paused."} if {
	count(machines.paused) > 0
}

_fix(port) := {"advice": "Delete it.", "actions": [{"verb": "port.delete", "target": cloud.ref("Port", port)}]} if {
	count(machines.paused) == 0
}
