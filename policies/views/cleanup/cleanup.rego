# METADATA
# title: What cleanup needs beside the findings
# description: Without Octavia's lists there are fewer signs of life, but then the rules that delete are skipped too.
# custom:
#   optional: [kubernetes.machines, openstack.loadbalancers, openstack.pools, openstack.members]
package views.cleanup

import data.lib.members
import data.lib.peers
import data.lib.settings
import data.lib.teardown

status := {"alive": _alive, "preview": _preview, "own_snapshot": count(peers.others) < count(input.peers), "interfaces": _interfaces}

default _alive := ""

_alive := $"the cluster with that UID answers, as context {peer.cluster.context}" if {
	peer := [peer | some peer in input.peers; peer.cluster.uid == settings.cluster.uid.value][0]
} else := $"the cluster looks alive: {_still} on its network ({concat("; ", _reasons)}). {_remedy}" if {
	count(_servers) > 0
}

_servers := {sign.server | some sign in teardown.signs_of_life}

_reasons := {sign.reason | some sign in teardown.signs_of_life}

_still := $"server {members.label(_servers)} is still" if {
	count(_servers) == 1
} else := $"servers {members.label(_servers)} are still"

_remedy := concat(" ", array.concat(
	["The plan takes them for deleted." | count(teardown.preview_servers) > 0],
	["Delete its servers first or, if these are another cluster's, name that one with --peer-context"],
))

_preview := array.concat(
	[{"kind": "Server", "id": id} | some id in teardown.preview_servers],
	[{"kind": "Port", "id": id} | some id, server in members.port_server; server in teardown.preview_servers],
)

_interfaces := {{"router": port.device_id, "subnet": fixed.subnet_id} |
	some port in teardown.interfaces
	some fixed in port.fixed_ips
}
