# METADATA
# title: No other cluster claims our Services' load balancers
# description: >-
#   Finds a Service whose load balancer another cluster's tag, Service, members or network also claims.
# custom:
#   severity: error
#   requires: [kubernetes.services, openstack.loadbalancers]
#   why: >-
#     Each controller replaces the other's members, so clients reach the wrong cluster. Deleting either Service
#     deletes the load balancer and its address for both.
#   fix: >-
#     Part the clusters by hand, in the printed order. Where the only claim is the tag of this cluster's former UID,
#     --claim ID replaces that tag (disruptive).
package rules.loadbalancers.contested

import data.lib.controller
import data.lib.formats
import data.lib.loadbalancers
import data.lib.members
import data.lib.ownership
import data.lib.services
import data.lib.settings

findings contains finding if {
	some key, id in loadbalancers.of_service
	ownership.verdict[id] == "contested"
	evidence := ownership.evidence[id]

	finding := object.union(_fix(key, id), {
		"subject": services.ref(key),
		"cause": "Another cluster claims the Service's load balancer",
		"message": $"another cluster claims its load balancer: {max(evidence.against)}",
		"evidence": object.union(evidence, {"load_balancer": loadbalancers.ref(id)}),
	})
}

skipped contains $"the load balancer of Service {key} may be another cluster's: {doubt}; {remedy}" if {
	some key, id in loadbalancers.of_service
	ownership.verdict[id] == "unknown"
	count(ownership.grounds(id, "doubt") - _harmless(key, id)) > 0
	loadbalancers.origin[id]
	doubt := min(ownership.evidence[id].doubts)
	remedy := $"pass --peer-context for the other cluster, or --claim {id}"
}

# A stray member is drift, and a restored Service is younger than its load balancer.
_harmless(key, id) := {"members", "age"} | {"vip" | _asked_for_vip(services.handled[key], loadbalancers.by_id[id])}

_asked_for_vip(service, lb) if {
	some name in ["subnet-id", "network-id", "port-id"]
	some asked in ({one | one := services.annotation(service, name)} | {one | one := controller.option(name)})
	asked in {lb.vip_subnet_id, lb.vip_network_id, lb.vip_port_id}
}

_fix(_, id) := {"advice": "The tag is taken for this cluster's former one, as --claim says.", "actions": actions} if {
	id in settings.claims
	_only_a_tag(id)
	actions := array.concat(
		[_retag("add", id, ownership.tag) | not ownership.tag in loadbalancers.by_id[id].tags],
		[_retag("remove", id, $"{formats.uid_prefix}{uid}") | some uid in _other_uids(id)],
	)
} else := {"advice": $"If this cluster was restored or rebuilt and that UID was its own, pass --claim {id}."} if {
	_only_a_tag(id)
}

_fix(key, id) := {"advice": concat("\n", [
	"Delete neither Service: that would delete the load balancer and its address for both.",
	$"In the cluster that came second ({_second(id)}), in this order:",
	"1. Stop its cloud controller.",
	"2. Remove the Service's annotations loadbalancer.openstack.org/load-balancer-id and load-balancer-address.",
	"3. Give the controller a --cluster-name of its own and start it. It makes a new load balancer.",
	$"Then, in the first cluster, have {key} synced: kubectl openstack reconcile --rule loadbalancers/member-drift",
])} if {
	not _only_a_tag(id)
}

_only_a_tag(id) if {
	ownership.uid
	id in ownership.named
	ownership.grounds(id, "against") == {"tag"}
	ownership.grounds(id, "doubt") - {"age"} == set()
}

_other_uids(id) := formats.cluster_uids(loadbalancers.by_id[id]) - {ownership.uid}

_retag(change, id, tag) := {
	"verb": $"loadbalancer.{change}-tag", "target": loadbalancers.ref(id),
	"params": {"tag": tag}, "needs": ["disruptive"],
}

_second(id) := "this one, for the VIP is on the other's network" if {
	"vip" in ownership.grounds(id, "against")
} else := "the other one, for the VIP is on our network" if {
	home := loadbalancers.by_id[id].vip_network_id
	home in ownership.networks
	count(members.residents[home] - ownership.servers) == 0
} else := "the one whose Service is younger"
