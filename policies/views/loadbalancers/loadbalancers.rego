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
	"symptoms": array.concat(
		[sprintf("the load balancer is %s", [lb.provisioning_status]) | lb.provisioning_status != "ACTIVE"],
		[sprintf("the load balancer is %s", [lb.operating_status]) | lb.operating_status in {"ERROR", "OFFLINE"}],
	),
} |
	some id, lb in loadbalancers.by_id
}

floating := {id: {
	"floating_ips": {address.floating_ip_address | some address in addresses},
	"subjects": [{"kind": "FloatingIP", "id": address.id} | some address in addresses],
} |
	some id, addresses in loadbalancers.floating_ips
}

# METADATA
# custom:
#   optional: [openstack.floatingips]
users := {id: {
	"services": keys,
	"subjects": [services.ref(key) | some key in keys],
	"symptoms": [symptom | some key in keys; symptom := _address_symptom(key, id)],
} |
	some id, keys in loadbalancers.users
}

listeners := {id: {
	"ports": {sprintf("%d/%s", [listener.protocol_port, listener.protocol]) | some listener in found},
	"subjects": [{"kind": "Listener", "id": listener.id} | some listener in found],
} |
	some id, found in loadbalancers.listeners
}

backends := {id: {
	"members": count(addresses),
	"members_on_nodes": count(ours),
	"subjects": [{"kind": "Pool", "id": pool.id} | some pool in pools],
} |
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

_address_symptom(key, id) := $"Service {key} has no address" if {
	not services.by_key[key].status.loadBalancer.ingress[0]
} else := $"Service {key} shows an address that its load balancer does not have" if {
	shown := {entry.ip | some entry in services.by_key[key].status.loadBalancer.ingress}
	count(shown) > 0
	sources.complete("openstack.floatingips")
	count({address | some address in shown; id in loadbalancers.at_address[address]}) == 0
}

default _nothing := {}

_nothing := {
	"id": "", "name": "", "provider": "", "provisioning_status": "", "operating_status": "", "vip_address": "",
	"floating_ips": [], "ports": [], "members": 0, "members_on_nodes": 0,
	"symptoms": ["the Service has no load balancer"],
} if {
	not sources.unknown("openstack.loadbalancers")
	not sources.unknown("openstack.floatingips")
}
