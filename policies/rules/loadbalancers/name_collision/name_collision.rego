# METADATA
# title: No other cluster in the project has our cluster name
# description: >-
#   Finds another live cluster's load balancers and groups that have our cluster name. It is an error where a
#   Service of ours would adopt one.
# custom:
#   severity: warning
#   requires: [kubernetes.services, openstack.loadbalancers]
#   why: >-
#     The controller finds load balancers by name alone. Once both clusters have a Service of the same namespace and
#     name, one takes the other's load balancer.
#   fix: >-
#     Give one cluster's cloud controller a --cluster-name of its own. Since v1.30 it then renames its load
#     balancers.
package rules.loadbalancers.name_collision

import data.lib.cloud
import data.lib.formats
import data.lib.internal.occupants
import data.lib.internal.pool_members
import data.lib.internal.service_groups
import data.lib.loadbalancers
import data.lib.ownership
import data.lib.services

findings contains finding if {
	some key, id in _adoptions

	finding := {
		"subject": services.ref(key),
		"severity": "error",
		"cause": "The Service would take another cluster's load balancer",
		"message": $"it would adopt load balancer {id}, which has its name and is not ours",
		"evidence": ownership.evidence[id],
		"advice": "Stop the cloud controller now, give it a --cluster-name of its own, and start it again.",
	}
}

findings contains _collision(loadbalancers.ref(id), max(evidence.against), evidence) if {
	some id in _others_with_our_name
	evidence := ownership.evidence[id]
}

findings contains _collision(subject, reason, {"servers": servers}) if {
	count(_others_with_our_name) == 0
	some id, group in service_groups.by_id
	group.cluster == ownership.cluster_name
	not group.uid in _our_uids
	servers := service_groups.servers[id]
	count(servers) > 0
	count(servers & ownership.servers) == 0
	not _renamed(group, servers)
	subject := cloud.ref("SecurityGroup", cloud.groups[id])
	reason := $"it is on {occupants.label(servers)}"
}

skipped contains $"Service {key} may adopt another cluster's load balancer; pass --cluster-name" if {
	not ownership.cluster_name
	some id, origin in loadbalancers.origin
	origin.kind == "service"
	key := origin.key
	key in _searching
	ownership.verdict[id] in {"foreign", "contested"}
}

_collision(subject, reason, evidence) := {
	"subject": subject,
	"cause": "Another cluster in this project has our cluster name",
	"message": $"another cluster is also called {ownership.cluster_name}: {reason}",
	"evidence": evidence,
	"advice": "Give one of the two cloud controllers its own --cluster-name, before both clusters have a Service with the same name.",
}

# A controller with a new cluster name keeps its groups, and leaves the former name in their descriptions.
_renamed(group, servers) if {
	some id in loadbalancers.made_for[group.key]
	loadbalancers.origin[id].cluster != group.cluster
	count(pool_members.live[id] & servers) > 0
}

_our_uids := {service.metadata.uid | some service in services.by_key}

# A tag or a network alone may be that of a cluster which is gone.
_others_with_our_name := {id |
	some id in ownership.named
	count(ownership.grounds(id, "against") & {"members", "peer", "group"}) > 0
}

_searching := {key |
	some key, service in services.handled
	not services.annotation(service, "load-balancer-id")
	not loadbalancers.of_service[key]
	not service.metadata.deletionTimestamp
}

_adoptions := {key: min(ids) |
	some key in _searching
	ids := {id |
		some id in loadbalancers.by_name[formats.service_name(ownership.cluster_name, key)]
		ownership.verdict[id] in {"foreign", "contested"}
	}
	count(ids) > 0
}
