# METADATA
# title: No floating IP that our controllers made is unused
# description: >-
#   Finds a floating IP that is attached to nothing, that a controller or Cluster API made under our cluster name,
#   and that nothing asks for.
# custom:
#   severity: warning
#   requires: [openstack.floatingips]
#   cleanup: also
#   shown_in: [floatingips]
#   why: >-
#     It costs money and quota. An address that was kept on purpose, or that another cluster of the
#     same name made, looks exactly the same.
#   fix: >-
#     Release it with --claim ID (release-ips). One that is still on an orphaned load balancer goes with
#     loadbalancers/orphaned.
package rules.leftovers.floating_ip

import data.lib.cloud
import data.lib.formats
import data.lib.internal.leftovers
import data.lib.internal.owners
import data.lib.internal.owners.claims
import data.lib.internal.owners.uses
import data.lib.internal.peers
import data.lib.internal.teardown
import data.lib.lifecycle
import data.lib.ownership
import data.lib.sources

findings contains finding if {
	some address in _unused
	origin := formats.description(address.description)
	origin.cluster == ownership.cluster_name
	not _in_doubt(origin)

	finding := object.union(_fix(address), {
		"subject": cloud.ref("FloatingIP", address),
		"cause": "A floating IP that a controller made is unused",
		"message": $"a controller made it for {origin.key}, and it is attached to nothing; it may have been kept on purpose",
		"evidence": {"description": address.description, "port_id": null, "claimed": claims.has(address.id)},
	})
}

# A name alone ties such an address to this cluster, so there is no action.
findings contains {
	"subject": cloud.ref("FloatingIP", address),
	"cause": "A floating IP that a controller made is unused",
	"message": "Cluster API made it for a cluster of our name, and it is attached to nothing; it may have been kept on purpose",
	"evidence": {"description": address.description, "port_id": null},
	"advice": "Release it if nobody needs it. If more appear, Cluster API's log says why it allocates them.",
} if {
	not teardown.active
	some address in input.openstack.floatingips
	formats.cluster_api(address.description) in owners.cluster_api_names
	uses.unused_address(address)
	not lifecycle.recent(address.created_at)
}

skipped contains "an unused floating IP may be ours, but our cluster name is not known; pass --cluster-name" if {
	count(_unused) > 0
	not ownership.cluster_name
}

skipped contains $"a Service or Ingress may want an unused floating IP, but {problem}" if {
	some address in _unused
	origin := formats.description(address.description)
	origin.cluster == ownership.cluster_name
	some problem in _problems(origin)
}

_unused := [address |
	some address in input.openstack.floatingips
	formats.description(address.description)
	uses.unused_address(address)
	not lifecycle.recent(address.created_at)
]

_problems(origin) := peers.problems("kubernetes.services") | {problem |
	origin.kind == "ingress"
	some problem in _ingress_problems
}

_ingress_problems := peers.problems("kubernetes.ingresses") | {sources.problem("kubernetes.ingresses") |
	sources.unknown("kubernetes.ingresses")
}

_in_doubt(origin) if count(_problems(origin)) > 0

_fix(address) := leftovers.fix(
	owners.floating_ip(address.id), "You cannot get a released address back.",
	[{"verb": "floating-ip.delete", "target": cloud.ref("FloatingIP", address)}],
)
