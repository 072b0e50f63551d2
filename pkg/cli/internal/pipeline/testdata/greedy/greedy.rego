# METADATA
# title: Everything is to be changed
# description: Asks for every verb on every resource, as a careless rule might. Each action is a finding of its own.
# custom:
#   severity: warning
#   requires: []
#   cleanup: also
#   optional: [kubernetes.*, openstack.*]
package rules.careless.greedy

import data.lib.cloud
import data.lib.ownership

findings contains {"subject": actions[0].target, "key": key, "message": "it exists", "actions": actions} if {
	some actions in _requests
	key := crypto.md5(json.marshal(actions))

	# Actions that conflict hold each other, so each project gets a different half.
	substring(key, 0, 1) < "8"
}

_on(verb, kind, resource, params) := {"verb": verb, "target": cloud.ref(kind, resource), "params": params}

_requests contains [_on(verb, "Port", port, params)] if {
	some port in input.openstack.ports
	some [verb, params] in array.flatten([
		[["port.enable", {}], ["port.delete", {}], ["port.add-address-pair", {"ip_address": "172.16.0.0/24"}]],
		[["port.remove-address-pair", pair] | some pair in port.allowed_address_pairs; pair.ip_address != "172.16.0.0/24"],
		[["port.remove-security-group", {"id": id}] | some id in port.security_groups],
		[["port.add-security-group", {"id": group.id}] | some group in array.slice(input.openstack.security_groups, 0, 2)],
	])
}

_requests contains [_on(verb, "Router", router, params)] if {
	some router in input.openstack.routers
	some [verb, params] in array.flatten([
		[["router.enable", {}]],
		[["router.remove-route", route] | some route in router.routes],
		[["router.add-route", {"destination": range, "nexthop": router.routes[0].nexthop}] | some range in ["172.17.0.0/24", "10.101.0.0/24"]],
	])
}

_requests contains actions if {
	some group in input.openstack.security_groups
	removals := [_on("port.remove-security-group", "Port", port, {"id": group.id}) |
		some port in input.openstack.ports
		group.id in port.security_groups
	]
	some actions in [
		array.concat(removals, [_on("security-group.delete", "SecurityGroup", group, {})]),
		[_on("security-group.add-rule", "SecurityGroup", group, {"direction": "ingress", "remote_ip_prefix": "172.16.0.0/24"})],
		[_on("security-group.remove-rule", "SecurityGroup", group, {"id": "rule"})],
		[_on("security-group.create", "SecurityGroup", {"id": "new:mine"}, {"description": "mine"})],
	]
}

_requests contains [_on(verb, "FloatingIP", address, params)] if {
	some address in input.openstack.floatingips
	some [verb, params] in array.flatten([
		[["floating-ip.delete", {"port_id": concat("", [id | id := address.port_id; id != null]), "claimed": true}]],
		[["floating-ip.detach", {"port_id": address.port_id}] | address.port_id != null],
		[["floating-ip.attach", {"port_id": lb.vip_port_id}] | some lb in array.slice(input.openstack.loadbalancers, 0, 2)],
	])
}

_requests contains [_on(verb, "LoadBalancer", lb, params)] if {
	some lb in input.openstack.loadbalancers
	some [verb, params] in array.flatten([
		[["loadbalancer.enable", {}], ["loadbalancer.delete", {}], ["loadbalancer.add-tag", {"tag": "mine"}]],
		[["loadbalancer.add-tag", {"tag": tag}] | tag := ownership.tag],
		[["loadbalancer.remove-tag", {"tag": tag}] | some tag in lb.tags; startswith(tag, "kube_cluster_id_")],
	])
}

_requests contains [_on(verb, kind, resource, params)] if {
	some [verb, kind, resources, params] in [
		["listener.enable", "Listener", input.openstack.listeners, {}],
		["pool.enable", "Pool", input.openstack.pools, {}],
		["member.enable", "Member", input.openstack.members, {}],
		["volume.delete", "Volume", input.openstack.volumes, {"claimed": true}],
		["volume-snapshot.delete", "VolumeSnapshot", input.openstack.volume_snapshots, {"claimed": true}],
	]
	some resource in resources
}

_requests contains [{"verb": verb, "target": _object("Service", service), "params": params}] if {
	some service in input.kubernetes.services
	some [verb, params] in array.concat(
		[["service.request-sync", {}]],
		[["service.remove-annotation", {"key": key, "value": value}] |
			some key, value in service.metadata.annotations
			startswith(key, "loadbalancer.")
		],
	)
}

_requests contains [{"verb": "node.set-provider-id", "target": _object("Node", node), "params": {"provider_id": id}}] if {
	some node in input.kubernetes.nodes
	id := $"openstack:///{input.openstack.servers[0].id}"
}

_requests contains [{"verb": verb, "target": _object("Machine", machine), "params": {"address": "172.16.0.1", "type": "InternalIP"}}] if {
	some machine in input.kubernetes.machines
	some verb in ["machine.add-address", "machine.remove-address"]
}

_object(kind, resource) := object.union({"kind": kind}, object.filter(resource.metadata, {"name", "namespace"}))
