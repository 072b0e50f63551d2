# METADATA
# title: The servers and Nodes behind a pool's members
# description: |
#   Clusters often use the same ranges, so an address is looked up in its subnet. A server counts
#   in any state, stopped and shelved too, for as long as it has a port.
# custom:
#   optional: [openstack.servers]
package lib.members

import data.lib.internal.occupants

# METADATA
# description: The set of servers that may hold a member's address. It is empty for a dead member.
servers(member) := occupants.servers_at(member.subnet_id, member.address)

# METADATA
# description: The name of the Node that a member leads to. Undefined if it is none of ours.
node(member) := min(names) if {
	names := {name | some server in servers(member); some name in occupants.server_nodes[server]}
}
