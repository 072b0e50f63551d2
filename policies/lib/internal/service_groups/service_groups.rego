# The cloud controller's `lb-sg-` groups, and what carries them.

# METADATA
# custom:
#   optional: [openstack.servers]
package lib.internal.service_groups

import data.lib.cloud
import data.lib.formats
import data.lib.internal.occupants
import data.lib.reach

# Every `lb-sg-` group by ID, as `lib.formats` parses it.
by_id := {id: formats.group(group) | some id, group in cloud.groups}

# The set of IDs of the ports that carry each `lb-sg-` group.
ports := {id: {port.id | some port in reach.members[id]} | some id, _ in by_id}

# The set of servers that carry each `lb-sg-` group.
servers := {group: _servers_of(ids) | some group, ids in ports}

_servers_of(ids) := {occupants.port_server[port] | some port in ids}
