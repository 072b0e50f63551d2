# METADATA
# title: Networks that other projects can use
# custom:
#   optional: [openstack.rbac_policies]
package lib.internal.sharing

import data.lib.cloud
import data.lib.sources

# The network is known to be this project's alone, so none of its ports is hidden.
private(network_id) if {
	network := cloud.networks[network_id]
	network.project_id == input.cloud.project_id
	not network.shared
	not network["router:external"]
	not sources.unknown("openstack.rbac_policies")
	not network_id in _granted
}

# Likewise for a security group, so that all of its ports, and all rules that name it, can be seen.
private_group(group_id) if {
	group := cloud.groups[group_id]
	group.project_id == input.cloud.project_id
	not group.shared
	not group_id in _granted
}

# To its owner, a network that is shared with single projects shows as not shared.
_granted := {policy.object_id | some policy in input.openstack.rbac_policies}
