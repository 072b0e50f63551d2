# Without Cluster API, only the kubeconfig's address says where the API server is. The way to it is followed as `trace` does.
# The user's own address is not known, so what admits only some clients is a warning, and never the cause.
package rules.clusters.unreachable

import data.lib.cloud
import data.lib.internal.floating_ips
import data.lib.internal.paths
import data.lib.ip
import data.lib.lists
import data.lib.loadbalancers
import data.lib.reach
import data.lib.suggest

_address := input.cluster.api_address

_endpoint := $"{_address} port {input.cluster.api_port}"

_anyone := paths.outside(ip.anywhere[ip.family(_address)])

_is_floating := _address in object.keys(floating_ips.by_address)

# Projects reuse private ranges. An address on several networks could be any cluster's.
_places := places if {
	places := paths.places_at(_address, "to")
	count({cloud.ports[place.port_id].network_id | some place in places}) <= 1
}

_ways := [paths.follow({"protocol": "tcp", "port": input.cluster.api_port}, _anyone, place) | some place in _places]

_fronted := {way.target.balancer | some way in _ways}

# The ports of the servers behind the address.
_backends contains port.id if {
	some id in _fronted
	some front in paths.fronts({"service": "", "balancer": id})
	front.port.port == input.cluster.api_port
	some member in loadbalancers.members[front.pool.id]
	subnet := cloud.subnets[[each | some each in [member.subnet_id, loadbalancers.by_id[id].vip_subnet_id]; is_string(each)][0]]
	some port in reach.holders(subnet.network_id, member.address)
	cloud.is_server_port(port)
}

_backends contains port.id if {
	some way in _ways
	not way.target.balanced
	some port in reach.holders(cloud.ports[way.target.port_id].network_id, way.target.address)
	cloud.is_server_port(port)
}

_backend_servers := {id: cloud.servers[id] | some port_id in _backends; id := cloud.ports[port_id].device_id}

_stopped := {server | some server in _backend_servers; not server.status in _running}

# The port of a virtual IP only reserves the address, so the ports that carry it are judged in its place.
_hops contains hop if {
	some way in _ways
	some hop in way.hops
	not [hop.step, _only_reserves(way.target)] in {["ingress", true], ["receiver", true]}
}

_hops contains paths.filter("ingress", port_id, _anyone, reach.traffic("tcp", input.cluster.api_port, input.cluster.api_port)) if {
	some way in _ways
	_only_reserves(way.target)
	some port_id in _backends
}

_only_reserves(place) if {
	not place.balanced
	cloud.ports[place.port_id].device_id == ""
} else := false

# The user may have a route to a private address, and the servers have findings of their own.
_blockers := {hop |
	some hop in _hops
	hop.verdict == "blocked"
	not hop.reason in {"no-floating-ip", "server-stopped"}
	[hop.reason, count(_stopped) > 0] != ["members-down", true]
}

_by_address contains {
	"subject": hop.object,
	"key": [hop.reason, hop.detail],
	"severity": _severity(hop),
	"cause": _cause(hop),
	"message": $"on the way to the API server at {_endpoint}, {hop.detail}",
	"advice": _advice(hop),
} if {
	some hop in _blockers
}

# etcd needs more than half of the control plane.
_by_address contains {
	"subject": cloud.ref("Server", server),
	"severity": {true: "error", false: "warning"}[(2 * count(_stopped)) >= count(_backend_servers)],
	"cause": "A server behind the API server's address is not running",
	"message": $"it is {server.status}{_fault(server)}, and is {_one_of(count(_backend_servers))} behind the API server at {_endpoint}",
	"advice": suggest.command("Run:", ["openstack", "server", object.get(_revival, server.status, "show"), "--", server.id]),
} if {
	some server in _stopped
}

_by_address contains {
	"subject": loadbalancers.ref(id),
	"severity": "error",
	"cause": "The API server's load balancer has failed",
	"message": $"the load balancer of the API server at {_endpoint} is in ERROR",
	"advice": suggest.command("Ask the cloud's operator to run:", ["openstack", "loadbalancer", "failover", "--", id]),
} if {
	some id in _fronted
	loadbalancers.by_id[id].provisioning_status == "ERROR"
}

_one_of(servers) := "the only server" if {
	servers == 1
} else := $"one of {servers} servers"

_severity(hop) := "warning" if {
	_may_admit_the_user(hop)
} else := "warning" if {
	hop.step in {"ingress", "member"}
	some other in _hops
	other.step == "ingress"
	other.verdict != "blocked"
} else := "error"

_cause(hop) := "The API server admits only some clients" if {
	_may_admit_the_user(hop)
} else := "The way to the API server is blocked" if {
	_severity(hop) == "error"
} else := "The way to one of the API servers is blocked"

_judges_the_client(hop) if hop.reason in {"allowed-cidrs", "vip-groups"}

# The members of an amphora see the amphora's address.
_judges_the_client(hop) if {
	hop.reason == "rules"
	every id in _fronted { loadbalancers.by_id[id].provider == "ovn" }
}

_may_admit_the_user(hop) if hop.reason == "allowed-cidrs"

_may_admit_the_user(hop) if {
	_judges_the_client(hop)
	some rule in hop.admitted_instead
	false in {_is_for_insiders(rule), _is_floating}
}

# Whoever connects to a floating IP comes from outside, even a neighbour.
_is_for_insiders(rule) if {
	is_string(rule.remote_group_id)
} else if {
	is_string(rule.remote_ip_prefix)
	paths.inside(rule.remote_ip_prefix)
} else if {
	is_string(rule.remote_ip_prefix)
	_is_pod_range(rule.remote_ip_prefix)
} else := false

# A wider range around the pods may be a whole organisation's.
_is_pod_range(range) if {
	paths.is_private(range)
	ip.length(range) >= 16
	some port_id in _backends
	some pair in cloud.ports[port_id].allowed_address_pairs
	not ip.length(pair.ip_address) in {32, 128}
	ip.covers(range, pair.ip_address)
}

# The hop's own fix would open the API server to everyone.
_advice(hop) := "Make sure that the address from which you connect is admitted there, and add it if it is not." if {
	_may_admit_the_user(hop)
} else := suggest.commands("Admit the addresses from which the cluster is used.", commands) if {
	_judges_the_client(hop)
	commands := [[_not_for_everyone(argument) | some argument in command] | some command in hop.commands]
} else := suggest.commands(hop.fix, hop.commands)

_not_for_everyone(argument) := ["--remote-ip", "YOUR-RANGE"] if {
	argument == ["--remote-ip", _anyone.address]
} else := argument

notices contains $"The API server's address {_address} is on several networks of the project, so the way to it is not judged." if {
	input.cluster.api_address
	not _places
}

notices contains concat(" ", array.flatten([
	$"Why the API server at {_endpoint} does not answer is unknown.",
	[$"OpenStack shows no fault in: {concat(", ", passed)}." | count(passed) > 0],
	[$"These servers behind the address are running: {lists.brief(running, 5)}." | count(running) > 0],
	[$"Not known: {hop.detail}." | some hop in _hops; hop.verdict == "unknown"],
	"Look inside the servers, and at your own way to them.",
])) if {
	_places
	not "error" in {finding.severity | some finding in _by_address}
	passed := {hop.step | some hop in _hops} - {hop.step | some hop in _hops; hop.verdict != "pass"}
	running := {cloud.label(server) | some server in _backend_servers; not server in _stopped}
}
