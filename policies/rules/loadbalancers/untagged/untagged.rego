# METADATA
# title: Our load balancers have the cluster's tag
# description: >-
#   Finds a load balancer that is proven to be ours and has no kube_cluster_id_ tag, on an Octavia that has tags.
# custom:
#   severity: info
#   requires: [kubernetes.services, openstack.loadbalancers]
#   why: >-
#     Once the cluster is gone, or another cluster has the same name, the tag is the best evidence of whose the load balancer is.
#     Released controllers ignore the tag, so it does not stop another cluster from taking the load balancer.
#   fix: >-
#     Add the tag and keep the others. It is planned only when --rule names this rule or the config sets fix: true.
package rules.loadbalancers.untagged

import data.lib.formats
import data.lib.internal.owners
import data.lib.loadbalancers
import data.lib.ownership
import data.lib.suggest

findings contains loadbalancers.once_settled(id, finding) if {
	some id in (ownership.named - owners.removable)
	owners.may_tag(id)
	lb := loadbalancers.by_id[id]
	is_array(lb.tags)
	count(formats.cluster_uids(lb)) == 0

	finding := object.union(_fix(lb), {
		"subject": loadbalancers.ref(id),
		"cause": "The load balancer has no tag that says whose it is",
		"message": "the load balancer belongs to this cluster, but has no cluster tag",
		"evidence": ownership.evidence[id],
	})
}

_fix(_) := {"advice": "Nothing is tagged until the kube-system namespace, whose UID the tag holds, can be read."} if {
	not ownership.uid
}

_fix(lb) := {"advice": $"Octavia cannot add a tag while the load balancer is {lb.provisioning_status}."} if {
	ownership.uid
	lb.provisioning_status != "ACTIVE"
}

_fix(lb) := {
	"advice": suggest.command(
		"Nothing is broken. To add a tag that helps later checks, run:",
		["kubectl", "openstack", "reconcile", ["--rule", "loadbalancers/untagged"]],
	),
	"actions": [action],
} if {
	lb.provisioning_status == "ACTIVE"
	action := {"verb": "loadbalancer.add-tag", "target": loadbalancers.ref(lb.id), "params": {"tag": ownership.tag}}
}
