# METADATA
# title: Every load balancer of ours is in use
# description: >-
#   Finds a load balancer that is proven to be ours, has our cluster name, is older than the grace period, and that
#   no Service or Ingress uses.
# custom:
#   severity: warning
#   requires: [kubernetes.services, openstack.loadbalancers]
#   cleanup: also
#   shown_in: [loadbalancers, floatingips]
#   blocks_network: true
#   why: >-
#     It costs money and quota, keeps its address open, and blocks the deletion of the network.
#   fix: >-
#     Delete it with its listeners and pools (delete), and release a floating IP that the controller made for it
#     (release-ips). An address that is older than the load balancer, and a load balancer with a listener that no
#     controller made, need --claim ID.
package rules.loadbalancers.orphaned

import data.lib.cloud
import data.lib.internal.marks
import data.lib.internal.owners
import data.lib.internal.owners.claims
import data.lib.internal.owners.uses
import data.lib.internal.teardown
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.ownership
import data.lib.sources

findings contains finding if {
	some id in owners.orphans
	lb := loadbalancers.by_id[id]

	finding := _when_old(lb, object.union(_fix(lb), {
		"subject": loadbalancers.ref(id),
		"cause": "No Service or Ingress uses the load balancer",
		"message": _message(id),
		"evidence": object.union(ownership.evidence[id], {"created_at": lb.created_at, "vip_address": lb.vip_address}),
	}))
}

# With the network gone, nothing else would report these.
findings contains finding if {
	teardown.active
	not teardown.network
	some id in ((_old & ownership.named) - owners.orphans)
	ownership.verdict[id] == "unknown"

	finding := {
		"subject": loadbalancers.ref(id),
		"severity": "info",
		"cause": "An unused load balancer may be the cluster's",
		"message": "only its name says that it is this cluster's",
		"evidence": ownership.evidence[id],
		"advice": $"Run cleanup with --network {loadbalancers.by_id[id].vip_network_id}, or with --claim {id}.",
	}
}

# In cleanup, leftovers/network-blocker reports those that are in the way.
skipped contains $"load balancer {cloud.label(lb)} is unused and may be ours: {doubt}; {_remedy(id)}" if {
	not teardown.active
	some id in (_old & ownership.named)
	ownership.verdict[id] == "unknown"
	lb := loadbalancers.by_id[id]
	doubt := array.concat(sort(ownership.evidence[id].doubts), ["only its name links it to this cluster"])[0]
}

skipped contains "an unused load balancer seems to be ours, but our cluster name is not known; pass --cluster-name" if {
	not ownership.cluster_name
	some id in _old
	ownership.verdict[id] in {"ours", "unknown"}
}

skipped contains $"an Ingress may use a load balancer of ours, but {sources.problem("kubernetes.ingresses")}" if {
	sources.unknown("kubernetes.ingresses")
	some id in (_old & ownership.named)
	loadbalancers.origin[id].kind == "ingress"
	ownership.verdict[id] == "ours"
}

_remedy(id) := $"if it is ours, pass --claim {id}" if {
	owners.claimable(id)
} else := "pass --peer-context for the cluster of those servers, or delete it by hand"

_old := {id | some id in uses.unused_load_balancers; not lifecycle.recent(loadbalancers.by_id[id].created_at)}

_message(id) := $"no Service or Ingress uses this load balancer; {_proof(id)}" if {
	ownership.verdict[id] == "ours"
	id in ownership.named
} else := "it is the load balancer of the deleted cluster's API server" if {
	not teardown.all_on_network
} else := "its VIP is on the network, and no running cluster uses it (--all-on-network)"

_proof(id) := "it has our cluster's tag" if {
	"it has our cluster's tag" in ownership.evidence[id].for
} else := max(ownership.evidence[id].for)

_when_old(lb, finding) := lifecycle.in_transition("the load balancer is younger than --grace", finding) if {
	lifecycle.recent(lb.created_at)
} else := loadbalancers.once_settled(lb.id, finding)

_fix(lb) := {"advice": "Delete the load balancer, unless its Service is about to be restored.", "actions": actions} if {
	lb.id in owners.removable
	releases := [_release(address, lb) |
		some address in loadbalancers.floating_ips[lb.id]
		_goes_too(address, lb)
		count(uses.of_address(address)) == 0
	]
	actions := array.concat(releases, [{
		"verb": "loadbalancer.delete",
		"target": loadbalancers.ref(lb.id), "params": {"unchanged_since": loadbalancers.changed_at(lb)},
	}])
} else := {"advice": $"Octavia cannot delete a load balancer that is {lb.provisioning_status}. Ask the cloud's operator to reset it."}

_release(address, lb) := {
	"verb": "floating-ip.delete", "target": cloud.ref("FloatingIP", address), "needs": ["delete"],
	"params": object.union(
		{"port_id": lb.vip_port_id, "unchanged_since": loadbalancers.changed_at(lb)},
		{"claimed": true | claims.has(address.id)},
	),
}

# A user's own address stays, and so does one that another cluster kept and lent.
_goes_too(address, lb) if owners.made_for(address, lb)

_goes_too(address, _) if {
	claims.has(address.id)
	marks.of("FloatingIP", address)
}
