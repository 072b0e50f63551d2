package rules.loadbalancers.contested

import data.lib.internal.occupants
import data.lib.internal.owners
import data.lib.internal.peers
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.ownership
import data.lib.services
import data.lib.suggest

# The steps that separate two clusters. The first cluster made the load balancer, and the second cluster found it by name.

_separation(key, id) := [
	"Do not delete either Service. That would delete the load balancer and its address for both clusters.",
	order.reason,
	$"The first cluster keeps the address {_address(id)}. The second cluster's Service gets a new address.",
	suggest.command("1. Stop the second cluster's cloud controller:", _in(order.second, _stop(workload))),
	suggest.command("2. Make its Service forget the load balancer:", _in(order.second, forget)),
	suggest.command(
		"3. Give the controller its own --cluster-name. If it does not take the name from CLUSTER_NAME, edit its arguments:",
		_in(order.second, ["kubectl", "set", "env", ["-n", workload.namespace], "--", workload.ref, $"CLUSTER_NAME={_new_name(order.second)}"]),
	),
	suggest.command("4. Start the controller, and wait until the Service has its new address:", _in(order.second, _start(workload))),
	suggest.command("5. Put the first cluster's nodes back in its load balancer:", _in(order.first, resync)),
] if {
	order := _order(key, id)
	workload := _workload(order.second)
	forget := services.annotate(key, [$"{_annotation}id-", $"{_annotation}address-"])
	resync := ["kubectl", "openstack", "reconcile", ["--rule", "loadbalancers/member-drift"], ["--allow", "disruptive"], "--apply"]
}

# The command for one cluster. A cluster that was found through Cluster API has no context, and the plugin says how to reach it.
_in(context, command) := command if {
	context == input.cluster.capi_cluster
} else := array.flatten([array.slice(command, 0, end), [["--context", context]], array.slice(command, end, count(command))]) if {
	end := min({count(command)} | {position | some position, word in command; word == "--"})
}

_annotation := "loadbalancer.openstack.org/load-balancer-"

# A node selector that matches no node stops a DaemonSet's pods. A Deployment would keep its old pods, so it is scaled.
_stop(workload) := _scale(workload, 0) if {
	startswith(workload.ref, "deployment/")
} else := _select_nodes(workload, "true")

_start(workload) := _scale(workload, 1) if {
	startswith(workload.ref, "deployment/")
} else := _select_nodes(workload, null)

_scale(workload, replicas) := ["kubectl", "scale", ["-n", workload.namespace], ["--replicas", replicas], "--", workload.ref]

_select_nodes(workload, value) := ["kubectl", "patch", ["-n", workload.namespace], ["-p", patch], "--", workload.ref] if {
	patch := json.marshal({"spec": {"template": {"spec": {"nodeSelector": {"stopped": value}}}}})
}

_order(key, id) := _this_is_second(id, "the VIP is on the other cluster's network") if {
	count(owners.texts_about(id, "vip")) > 0
} else := _this_is_first(id, "the VIP is on a network that only this cluster uses") if {
	network := loadbalancers.by_id[id].vip_network_id
	network in ownership.networks
	count(occupants.servers_on[network] - ownership.servers) == 0
} else := _this_is_first(id, "its Service is older than the other cluster's") if {
	_created(services.handled[key]) < _created(_peer_service(id).object)
} else := _this_is_second(id, "its Service is younger than the other cluster's") if {
	_created(services.handled[key]) > _created(_peer_service(id).object)
} else := {
	"first": "FIRST", "second": "SECOND",
	"reason": "The cluster with the older Service came first. Replace FIRST and SECOND with the contexts, or pass --peer-context.",
}

_this_is_first(id, why) := {"first": _this, "second": _other(id), "reason": $"This cluster came first, because {why}.{_hint(id)}"}

_this_is_second(id, why) := {"first": _other(id), "second": _this, "reason": $"This cluster came second, because {why}.{_hint(id)}"}

default _this := "THIS"

_this := input.cluster.context if input.cluster.context != ""

_other(id) := context if {
	context := _peer_service(id).peer
} else := "OTHER"

_hint(id) := "" if {
	_peer_service(id)
} else := " Replace OTHER with the other cluster's context."

_peer_service(id) := [entry | some entry in peers.load_balancer_services; entry.id == id][0]

_created(resource) := lifecycle.time_ns(resource.metadata.creationTimestamp)

_address(id) := address if {
	address := loadbalancers.floating_ips[id][0].floating_ip_address
} else := loadbalancers.by_id[id].vip_address

_new_name(context) := regex.replace(lower(context), `[^a-z0-9-]+`, "-") if {
	not context in {"THIS", "OTHER", "SECOND"}
	not context == ownership.cluster_name
} else := "NEW-NAME"

# Only this cluster's controller was read. The other cluster's probably has the name that the Helm chart gives.
_workload(context) := {"namespace": found.metadata.namespace, "ref": $"{_kind(found)}/{found.metadata.name}"} if {
	context == _this
	found := input.kubernetes.cloud_controllers[0]
} else := {"namespace": "kube-system", "ref": "daemonset/openstack-cloud-controller-manager"}

_kind(controller) := "deployment" if {
	some workload in input.kubernetes.deployments
	services.key(workload) == services.key(controller)
} else := "daemonset"
