# METADATA
# title: What cleanup needs beside the findings
# description: Without Octavia's lists there are fewer signs of life, but then the rules that delete are skipped too.
# custom:
#   optional: [kubernetes.machines, kubernetes.openstack*, openstack.loadbalancers, openstack.pools, openstack.members]
package views.cleanup

import data.lib.internal.owners
import data.lib.internal.peers
import data.lib.internal.teardown
import data.lib.members
import data.lib.settings

status := {"alive": _alive, "preview": _preview, "own_snapshot": count(peers.others) < count(input.peers), "interfaces": _interfaces}

default _alive := ""

_alive := $"the cluster with that UID still answers, as context {peer.cluster.context}" if {
	peer := [peer | some peer in input.peers; peer.cluster.uid == settings.cluster.uid.value][0]
} else := $"the cluster looks alive: {_describe(teardown.signs_of_life, "its network")}. {_remedy}" if {
	count(teardown.signs_of_life) > 0
} else := $"the cluster looks alive, and may be hibernated: {use}. Delete that Service, or the cluster, first" if {
	count(teardown.hibernated) > 0
	entry := min(teardown.hibernated)
	use := $"Service {entry.key} of context {entry.peer} uses its load balancer"
} else := $"the cluster looks alive: {_describe(teardown.signs_elsewhere, _other_network)}. {_remedy_elsewhere}" if {
	count(teardown.signs_elsewhere) > 0
	not _a_cluster_was_here

	# An apply removes the very leftovers that showed where the cluster was.
	not data.user.cleanup.rereading
}

# With leftovers on the given network, the running servers are a second cluster of the same name.
_a_cluster_was_here if teardown.network_confirms_name

_describe(signs, place) := $"{subject} still on {place} ({concat("; ", {sign.reason | some sign in signs})})" if {
	subject := _servers_are({sign.server | some sign in signs})
}

_servers_are(ids) := $"server {members.label(ids)} is" if {
	count(ids) == 1
} else := $"servers {members.label(ids)} are"

default _other_network := "another network"

_other_network := $"network {owners.network_label(min(networks))}" if {
	networks := {id | some id, found in members.residents; min(teardown.signs_elsewhere).server in found}
	count(networks) > 0
}

_remedy := concat(" ", array.concat(
	["The plan treats them as deleted." | count(teardown.preview_servers) > 0],
	["Delete its servers first. If they belong to another cluster, name that cluster with --peer-context"],
))

_remedy_elsewhere := "Check --network. If these servers belong to a second cluster of that name, name it with --peer-context"

_preview := array.concat(
	[{"kind": "Server", "id": id} | some id in teardown.preview_servers],
	[{"kind": "Port", "id": id} | some id, server in members.port_server; server in teardown.preview_servers],
)

_interfaces := {{"router": port.device_id, "subnet": fixed.subnet_id} |
	some port in teardown.interfaces
	some fixed in port.fixed_ips
}
