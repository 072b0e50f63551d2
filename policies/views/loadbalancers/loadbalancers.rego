# The rows of `get loadbalancers`, in parts as in views.nodes. A row is a load balancer, or a Service that has none.
package views.loadbalancers

import data.lib.loadbalancers
import data.lib.members
import data.lib.ownership
import data.lib.services
import data.lib.sources

octavia := {id: {
	"id": id,
	"name": lb.name,
	"provider": lb.provider,
	"provisioning_status": lb.provisioning_status,
	"operating_status": lb.operating_status,
	"vip_address": concat("", [lb.vip_address | is_string(lb.vip_address)]),
	"network_id": lb.vip_network_id,
	"subjects": [loadbalancers.ref(id)],
} |
	some id, lb in loadbalancers.by_id
}

floating := {id: {
	"floating_ips": {address.floating_ip_address | some address in addresses},
	"subjects": [{"kind": "FloatingIP", "id": address.id} | some address in addresses],
} |
	some id, addresses in loadbalancers.floating_ips
}

users := {id: {"services": keys, "subjects": [services.ref(key) | some key in keys]} |
	some id, keys in loadbalancers.users
}

listeners := {id: {"ports": {sprintf("%d/%s", [listener.protocol_port, listener.protocol]) | some listener in found}} |
	some id, found in loadbalancers.listeners
}

backends := {id: {"members": count(addresses), "members_on_nodes": count(ours)} |
	some id, pools in loadbalancers.pools
	addresses := {member.address | some pool in pools; some member in loadbalancers.members[pool.id]}
	ours := {member.address | some pool in pools; some member in loadbalancers.members[pool.id]; members.node(member)}
}

owner := {id: {"owner": evidence.verdict, "evidence": object.remove(evidence, ["verdict"])} |
	some id, evidence in ownership.evidence
}

# METADATA
# custom:
#   optional: [openstack.*]
unserved := {key: object.union(_nothing, {"services": [key], "owner": "ours", "subjects": [services.ref(key)]}) |
	some key, _ in services.handled
	not loadbalancers.of_service[key]
}

default _nothing := {}

_nothing := {
	"id": "", "name": "", "provider": "", "provisioning_status": "", "operating_status": "", "vip_address": "",
	"floating_ips": [], "ports": [], "members": 0, "members_on_nodes": 0,
} if {
	not sources.unknown("openstack.loadbalancers")
	not sources.unknown("openstack.floatingips")
}
