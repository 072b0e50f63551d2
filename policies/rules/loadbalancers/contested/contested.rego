# METADATA
# title: No other cluster uses our Services' load balancers
# description: >-
#   Finds a Service whose load balancer also has another cluster's tag, Service or nodes, or has its VIP on the
#   network of other servers although no setting asks for that.
# custom:
#   severity: error
#   requires: [kubernetes.services, openstack.loadbalancers]
#   optional: [kubernetes.cloud_controllers, kubernetes.deployments]
#   why: >-
#     Each controller replaces the other's members, so clients reach the wrong cluster. Deleting either Service
#     deletes the load balancer and its address for both.
#   fix: >-
#     Separate the clusters with the printed commands. If the only evidence is a tag with this cluster's former UID,
#     --claim ID replaces that tag (disruptive).
package rules.loadbalancers.contested

import data.lib.formats
import data.lib.internal.owners
import data.lib.internal.owners.claims
import data.lib.loadbalancers
import data.lib.ownership
import data.lib.services
import data.lib.suggest

findings contains finding if {
	some key, id in loadbalancers.of_service
	ownership.verdict[id] == "contested"
	evidence := ownership.evidence[id]

	finding := object.union(_fix(key, id), {
		"subject": services.ref(key),
		"cause": "Another cluster uses the Service's load balancer",
		"message": $"another cluster uses its load balancer too: {max(evidence.against)}",
		"evidence": object.union(evidence, {"load_balancer": loadbalancers.ref(id)}),
		"explains": _effects(key),
	})
}

findings contains finding if {
	some key, id in loadbalancers.of_service
	_taken_by_us(id)

	finding := {
		"subject": services.ref(key),
		"cause": "The Service seems to have taken another cluster's load balancer",
		"message": $"its load balancer seems to be another cluster's: {min(owners.texts_about(id, "vip"))}",
		"evidence": object.union(ownership.evidence[id], {"load_balancer": loadbalancers.ref(id)}),
		"advice": array.concat([_if_vip_is_intended(key, id)], _separation(key, id)),
		"explains": _effects(key),
	}
}

skipped contains _with_remedy(id, $"the load balancer of Service {key} may be another cluster's: {doubt}") if {
	some key, id in loadbalancers.of_service
	ownership.verdict[id] == "unknown"
	loadbalancers.origin[id]
	not _taken_by_us(id)

	# One wrong member is only drift, and a restored Service is younger than its load balancer.
	some ground in (ownership.grounds(id, "doubt") - {"members", "age"})
	doubt := min(owners.texts_about(id, ground) & ownership.evidence[id].doubts)
}

# The advice of these rules may be to create the Service again, so they must stand under the warning against that.
_effects(key) := [{"rule": $"loadbalancers/{name}", "subject": services.ref(key)} | some name in ["settings-drift", "unreachable-subnet"]]

# Our controller puts a VIP on the nodes' subnet unless a setting says otherwise, and cloud.conf was read.
_taken_by_us(id) if {
	ownership.verdict[id] == "unknown"
	"vip" in ownership.grounds(id, "doubt")
	some workload in input.kubernetes.cloud_controllers
	is_object(workload.config)
	_class_is_readable(id, workload.config)
}

# A snapshot of the first release has no [LoadBalancerClass] sections.
_class_is_readable(_, config) if "loadbalancerclass" in object.keys(config)

_class_is_readable(id, _) if {
	every key in loadbalancers.users[id] {
		not services.annotation(services.handled[key], "class")
	}
}

_with_remedy(id, doubt) := suggest.command(sentence, ["kubectl", "openstack", "get", "nodes"]) if {
	"nodes" in ownership.grounds(id, "doubt")
	sentence := $"{doubt}; check --context, and see whether the Nodes are joined:"
} else := $"{doubt}; pass --peer-context for the other cluster, or name the VIP's subnet in the Service's subnet-id annotation" if {
	not owners.claimable(id)
} else := $"{doubt}; pass --peer-context for the other cluster, or --claim {id}"

_if_vip_is_intended(key, id) := concat("", [
	$"If you put the VIP there on purpose, give Service {key} the annotation ",
	$"loadbalancer.openstack.org/subnet-id={loadbalancers.by_id[id].vip_subnet_id}. Otherwise:",
])

_fix(key, id) := {"advice": _separation(key, id)} if {
	not owners.may_have_former_uid(id)
} else := {"advice": "As --claim says, the tag is treated as this cluster's former UID, and is replaced.", "actions": actions} if {
	claims.has(id)
	actions := array.concat(
		[_retag("add", id, ownership.tag) | not ownership.tag in loadbalancers.by_id[id].tags],
		[_retag("remove", id, $"{formats.uid_prefix}{uid}") | some uid in _other_uids(id)],
	)
} else := {"advice": $"If this cluster was restored or rebuilt, and that UID was its own, pass --claim {id}."}

_other_uids(id) := formats.cluster_uids(loadbalancers.by_id[id]) - {ownership.uid}

_retag(change, id, tag) := {
	"verb": $"loadbalancer.{change}-tag", "target": loadbalancers.ref(id),
	"params": {"tag": tag}, "needs": ["disruptive"],
}
