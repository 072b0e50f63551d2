# METADATA
# title: The targets of `probe`
package views.probe

import data.lib.internal.probes
import data.lib.nodes

# METADATA
# description: The nodes, the API server's cluster IPs and the Services' ports to which the probe's pods may send.
targets := {"nodes": probes.node_targets, "api": probes.api_targets, "services": probes.service_ports, "selectors": probes.selectors} if {
	is_object(nodes.by_name)
}
