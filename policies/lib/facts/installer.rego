package lib.facts

import data.lib.installers
import data.lib.nodes

# METADATA
# description: |
#   The tool that installed the cluster, as {value, origin}. The value is a key of `installers.table`, such as "kubespray".
installer := {"value": installers.name, "origin": installers.origin}

# METADATA
# description: |
#   How the Nodes were joined to their servers, as {value, origin}. The value is text, such as "3 by name and address".
#   It is undefined while every joined Node has an OpenStack providerID.
node_join := {"value": concat(", ", counts), "origin": "Nodes without an OpenStack providerID"} if {
	methods := {method | some method in nodes.joined_by}
	methods - {"providerID"} != set()
	counts := [$"{count([name | some name, by in nodes.joined_by; by == method])} by {method}" | some method in methods]
}
