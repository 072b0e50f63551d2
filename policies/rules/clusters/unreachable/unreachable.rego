# METADATA
# title: OpenStack shows why a cluster does not answer
# description: |
#   Runs only if the cluster's API server does not answer. It follows the way to the kubeconfig's address, through the floating IP,
#   the router, the load balancer and the security groups, and looks at the servers behind it. With Cluster API, it checks the load
#   balancer, servers, ports and router that the Cluster's objects name.
#   If all is in order, the cause is inside the servers or on your way to them.
# custom:
#   severity: error
#   requires: []
#   optional: [kubernetes.*, openstack.*]
#   shown_in: [nodes, loadbalancers, routers]
#   cuts_traffic: true
#   why: The other rules need the cluster's Nodes, so they are all skipped just when the cluster is down.
#   fix: Each finding comes with a command. Nothing is repaired automatically, because the result could not be checked in the cluster.
package rules.clusters.unreachable

import data.lib.cloud
import data.lib.internal.paths
import data.lib.internal.workloads
import data.lib.lifecycle
import data.lib.lists
import data.lib.loadbalancers
import data.lib.machines
import data.lib.sources
import data.lib.suggest
import data.lib.symptom

not_applicable if not input.cluster.unreachable

skipped contains "the cluster does not answer, so its Nodes, Services and volumes are unknown" if input.cluster.unreachable

# A clean management cluster says nothing about the clusters that it manages.
notices contains $"This check leaves out the managed clusters ({lists.brief(others, 3)}). To check those, add --capi-clusters." if {
	not input.cluster.capi_cluster
	_is_management_cluster
	others := {$"{each.metadata.namespace}/{each.metadata.name}" |
		some each in input.kubernetes.openstackclusters
		not _is_ours(each)
	}
	count(others) > 0
}

_is_ours(resource) if resource == machines.openstack_cluster

_is_management_cluster if not machines.cluster

_is_management_cluster if {
	some workload in workloads.controllers
	workload.role == "machine controller"
	object.get(workload, "management", false) == false
}

findings contains _dated(_finding(fault)) if {
	input.cluster.unreachable
	not _is_being_deleted
	some fault in ((_balancer_faults | _server_faults) | _router_faults)
}

findings contains finding if {
	not _is_being_deleted
	some finding in _by_address
}

# Cluster API then takes the way to the API server apart itself. machines/not-deleted reports a deletion that does not finish.
_is_being_deleted if is_string(machines.cluster.metadata.deletionTimestamp)

_finding([subject, cause, message, advice]) := {
	"subject": subject, "key": cause, "cause": cause, "message": message, "advice": advice,
	"caused_by": _unfinished_build,
}

# Until its first server, whatever the way to the API server lacks is what the provider has not built yet.
_unfinished_build := [{"rule": "machines/not-ready", "subject": symptom.ref("OpenStackCluster", machines.openstack_cluster)} |
	count(_machines) == 0
	not machines.openstack_cluster.status.ready == true
]

_dated(finding) := lifecycle.in_transition("the cluster was created a moment ago", finding) if {
	lifecycle.recent(machines.cluster.metadata.creationTimestamp)
} else := finding

# Each fault is [subject, cause, message, advice].

_recorded := machines.api_load_balancer(machines.openstack_cluster)

_balancer := loadbalancers.by_id[_recorded.id]

_balancer_faults contains [
	{"kind": "LoadBalancer", "id": _recorded.id, "name": object.get(_recorded, "name", "")},
	"The API server's load balancer is gone",
	"the API server's load balancer does not exist in this project",
	suggest.command("If the credentials are for the right project, see why Cluster API does not create it again:", _describe_cluster),
] if {
	sources.complete("openstack.loadbalancers")
	_recorded.id != ""
	not _balancer
	not machines.cluster.metadata.deletionTimestamp
}

_balancer_faults contains [
	loadbalancers.ref(_balancer.id),
	"The API server's load balancer has failed",
	"the API server's load balancer is in ERROR",
	suggest.command("Ask the cloud's operator to run:", ["openstack", "loadbalancer", "failover", "--", _balancer.id]),
] if {
	_balancer.provisioning_status == "ERROR"
}

_balancer_faults contains [
	cloud.ref(kind, part),
	"The API server's load balancer is disabled",
	"it is disabled, so no connection reaches the API server",
	_enabling(command, part),
] if {
	some [kind, command, parts] in [
		["LoadBalancer", "loadbalancer", [_balancer]],
		["Listener", "loadbalancer listener", loadbalancers.listeners[_balancer.id]],
		["Pool", "loadbalancer pool", loadbalancers.pools[_balancer.id]],
	]
	some part in parts
	part.admin_state_up == false
}

_balancer_faults contains [
	loadbalancers.ref(_balancer.id),
	"The API server's floating IP is detached",
	$"the API server's address {_recorded.ip} is not attached to its load balancer",
	suggest.command("Run:", ["openstack", "floating", "ip", "set", ["--port", _balancer.vip_port_id], "--", _recorded.ip]),
] if {
	sources.complete("openstack.floatingips")
	not _recorded.ip in {"", _balancer.vip_address}
	not _recorded.ip in {address.floating_ip_address | some address in loadbalancers.floating_ips[_balancer.id]}
}

# A control plane whose servers do not run is the better explanation, and has findings of its own.
_balancer_faults contains [
	loadbalancers.ref(_balancer.id),
	"No API server answers the load balancer",
	$"the API server's load balancer has no member that serves ({count(all_members)} in all)",
	suggest.command("Look at the control plane's servers, for example with:", ["openstack", "console", "log", "show", "SERVER"]),
] if {
	count(_stopped_control_plane) == 0
	every source in ["openstack.pools", "openstack.members"] { sources.complete(source) }
	all_members := [member | some pool in loadbalancers.pools[_balancer.id]; some member in loadbalancers.members[pool.id]]
	every member in all_members { not _serves(member) }
}

_serves(member) if {
	object.get(member, "admin_state_up", true)
	not object.get(member, "operating_status", "") in {"ERROR", "OFFLINE"}
}

_machines := {key: machine | some key, machine in machines.by_key; machine.server_id != ""; not machines.deleted_at[key]}

_role(machine) := {true: "control plane", false: "worker"}[machine.control_plane]

_running := {"ACTIVE", "MIGRATING", "BUILD"}

_stopped_control_plane := {key |
	sources.complete("openstack.servers")
	some key, machine in _machines
	machine.control_plane
	not object.get(cloud.servers, [machine.server_id, "status"], "") in _running
}

_server_faults contains [
	machine.ref,
	$"The server of a {_role(machine)} Machine is gone",
	$"its server {machine.server_id} does not exist in this project",
	suggest.command("Have Cluster API replace the Machine, or restore the control plane from a backup. To see its state:", _describe_cluster),
] if {
	sources.complete("openstack.servers")
	some machine in _machines
	not cloud.servers[machine.server_id]
	not sources.lookup("Server", machine.server_id) in {"found", "other-project"}
}

_server_faults contains [
	cloud.ref("Server", server),
	$"The server of a {_role(machine)} Machine is not running",
	$"the server of Machine {machine.key} is {server.status}{_fault(server)}",
	suggest.command("Run:", ["openstack", "server", object.get(_revival, server.status, "show"), "--", server.id]),
] if {
	some machine in _machines
	server := cloud.servers[machine.server_id]
	not server.status in _running
}

_server_faults contains [
	cloud.ref("Port", port),
	$"The port of a {_role(machine)} Machine is disabled",
	$"the port of Machine {machine.key} is disabled",
	suggest.command("Unless it was disabled on purpose, run:", ["openstack", "port", "set", "--enable", "--", port.id]),
] if {
	some machine in _machines
	some port in cloud.device_ports[machine.server_id]
	port.admin_state_up == false
}

_revival := {"SHUTOFF": "start", "PAUSED": "unpause", "SUSPENDED": "resume", "SHELVED": "unshelve", "SHELVED_OFFLOADED": "unshelve"}

_fault(server) := $" ({server.fault.message})" if {
	server.fault.message
} else := ""

_recorded_router := machines.openstack_cluster.status.router

_router := cloud.routers[_recorded_router.id]

# A router of another project is not listed, but its interface on the cluster's network is.
_router_faults contains [
	{"kind": "Router", "id": _recorded_router.id, "name": object.get(_recorded_router, "name", "")},
	"The cluster's router is not on its network",
	"the router is gone, or has no enabled interface on the cluster's network",
	suggest.command("To see the router's interfaces, run:", ["openstack", "port", "list", ["--router", _recorded_router.id]]),
] if {
	sources.complete("openstack.ports")
	network := cloud.networks[machines.openstack_cluster.status.network.id]
	network.project_id == input.cloud.project_id
	router_id := _recorded_router.id
	count([port | some port in cloud.device_ports[router_id]; port.network_id == network.id; port.admin_state_up]) == 0
}

_router_faults contains [
	cloud.ref("Router", _router),
	"The cluster's router is disabled",
	"the router is disabled, so nothing reaches the cluster's network",
	suggest.command("Unless it was disabled on purpose, run:", ["openstack", "router", "set", "--enable", "--", _router.id]),
] if {
	_router.admin_state_up == false
}

_router_faults contains [
	cloud.ref("Router", _router),
	"The cluster's router has no gateway",
	"the router has no external gateway, so no floating IP reaches the cluster",
	suggest.command("Run:", ["openstack", "router", "set", ["--external-gateway", external], "--", _router.id]),
] if {
	external := machines.openstack_cluster.status.externalNetwork.id
	_router.external_gateway_info == null
}

_describe_cluster := ["clusterctl", "describe", "cluster", ["--namespace", cluster.namespace], "--", cluster.name] if {
	cluster := machines.cluster.metadata
}

_enabling(command, part) := suggest.commands(steps.fix, steps.commands) if {
	command == "loadbalancer"
	steps := paths.enabling_on_ovn(part)
} else := suggest.command(
	"Unless it was disabled on purpose, run:",
	array.flatten(["openstack", split(command, " "), "set", "--enable", "--", part.id]),
)
