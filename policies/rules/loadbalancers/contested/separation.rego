package rules.loadbalancers.contested

import data.lib.internal.owners
import data.lib.internal.peers
import data.lib.internal.shell
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.members
import data.lib.ownership
import data.lib.services

# The steps that separate two clusters. The first cluster made the load balancer, and the second cluster found it by name.

_separation(key, id) := concat("\n", [
	"Do not delete either Service. That would delete the load balancer and its address for both clusters.",
	order.reason,
	$"The first cluster keeps the address {_address(id)}. The second cluster's Service gets a new address.",
	"1. Stop the second cluster's cloud controller:",
	$"{kubectl} -n {workload.namespace} {_stop(workload.ref)}",
	"2. Make its Service forget the load balancer:",
	$"{kubectl} -n {ref.namespace} annotate service {ref.name} {_annotation}id- {_annotation}address-",
	"3. Give the controller its own --cluster-name. If it does not take the name from CLUSTER_NAME, edit its arguments:",
	$"{kubectl} -n {workload.namespace} set env {workload.ref} CLUSTER_NAME={_new_name(order.second)}",
	"4. Start the controller, and wait until the Service has its new address:",
	$"{kubectl} -n {workload.namespace} {_start(workload.ref)}",
	"5. Put the first cluster's nodes back in its load balancer:",
	$"kubectl openstack reconcile --context {shell.word(order.first)} --rule loadbalancers/member-drift --allow disruptive --apply",
]) if {
	order := _order(key, id)
	kubectl := $"kubectl --context {shell.word(order.second)}"
	workload := _workload(order.second)
	ref := services.ref(key)
}

_annotation := "loadbalancer.openstack.org/load-balancer-"

# A node selector that matches no node stops a DaemonSet's pods. A Deployment would keep its old pods, so it is scaled.
_stop(ref) := $"scale {ref} --replicas=0" if {
	startswith(ref, "deployment/")
} else := _select_nodes(ref, "true")

_start(ref) := $"scale {ref} --replicas=1" if {
	startswith(ref, "deployment/")
} else := _select_nodes(ref, null)

_select_nodes(ref, value) := $"patch {ref} -p '{json.marshal({"spec": {"template": {"spec": {"nodeSelector": {"stopped": value}}}}})}'"

_order(key, id) := _this_is_second(id, "the VIP is on the other cluster's network") if {
	count(owners.texts_about(id, "vip")) > 0
} else := _this_is_first(id, "the VIP is on a network that only this cluster uses") if {
	network := loadbalancers.by_id[id].vip_network_id
	network in ownership.networks
	count(members.residents[network] - ownership.servers) == 0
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
_workload(context) := {"namespace": shell.word(found.metadata.namespace), "ref": shell.word($"{_kind(found)}/{found.metadata.name}")} if {
	context == _this
	found := input.kubernetes.cloud_controllers[0]
} else := {"namespace": "kube-system", "ref": "daemonset/openstack-cloud-controller-manager"}

_kind(controller) := "deployment" if {
	some workload in input.kubernetes.deployments
	services.key(workload) == services.key(controller)
} else := "daemonset"
