package views.cleanup

import data.lib.cloud
import data.lib.internal.occupants
import data.lib.internal.owners
import data.lib.internal.owners.clusters
import data.lib.internal.owners.uses
import data.lib.internal.teardown
import data.lib.lists
import data.lib.loadbalancers
import data.lib.suggest
import data.lib.volumes

# What finishes the teardown once the plan has run, as advice. It gives commands for what the plugin does not delete, in order.
last_steps := [] if {
	_state == "alive"
} else := array.concat(_infrastructure, _data)

_state := clusters.life(clusters.to_clean).state

default _infrastructure := []

_infrastructure := [text] if {
	count(clusters.to_clean.names & clusters.recorded_names) > 0
	text := "Cluster API tries the deletion again by itself, and removes the network, the router and its own groups. That takes a few minutes."
} else := ["Once the blockers are gone and the cluster is known to be deleted, cleanup gives the commands that delete the rest."] if {
	_blocked
} else := [suggest.commands("The plugin does not delete the rest. If nobody needs it, run these commands in order:", commands)] if {
	commands := array.flatten([
		[_delete(["floating", "ip"], id) | some id in _left("FloatingIP"); _unwanted(uses.floating_ips[id])],
		[["openstack", "loadbalancer", "delete", "--cascade", "--wait", "--", id] | some id in _by_installer("LoadBalancer")],
		[_delete(["port"], id) | some id in _by_installer("Port")],
		[["openstack", "router", "remove", "subnet", "--", link[0], link[1]] | some link in _interfaces],
		[_delete(["router"], id) | some id in _routers],
		[_delete(["network"], teardown.network) | teardown.network],
		[_delete(["security", "group"], id) | some id in _by_installer("SecurityGroup")],
		[_delete(["server", "group"], id) | some id in _left("ServerGroup")],
	])
	commands != []
}

# No printed command deletes data.
_data := [suggest.commands(text, [["openstack", "volume", "show", "--", id] | some id in ids]) |
	ids := {id | some id in _made; clusters.entries[id].kind == "Volume"}
	count(ids) > 0
	names := lists.brief(sort([cloud.label(volumes.by_id[id]) | some id in ids]), 3)
	text := concat(" ", [
		$"Volumes with the CSI cluster ID {volumes.csi_cluster(volumes.by_id[min(ids)])} stay ({names}).",
		"Deleting them takes --csi-cluster-id and the gate delete-volumes. Look at each first:",
	])
]

_blocked if occupants.servers_on[teardown.network]

_blocked if count(clusters.doubts(clusters.to_clean)) > 0

_blocked if {
	some id, lb in loadbalancers.by_id
	lb.vip_network_id == teardown.network
	not id in _by_installer("LoadBalancer")
}

_unwanted(address) if {
	uses.unused_address(address)
	count(owners.notes_on(address, ["tags", "dns_name"])) == 0
}

_delete(noun, id) := array.flatten(["openstack", noun, "delete", "--", id])

_made := clusters.made_by(clusters.to_clean)

_left(kind) := {id | _state == "dead"; some id in _made; clusters.entries[id].kind == kind; count(uses.mentions(id)) == 0}

# What a controller or Cluster API made is the plan's to delete, and a reason holds it if it is still there.
_by_installer(kind) := {id | some id in _left(kind); clusters.mark_of[id].by_installer; clusters.mark_of[id].made_by != "Cluster API"}

_interfaces := {[port.device_id, fixed.subnet_id] | some port in teardown.interfaces; some fixed in port.fixed_ips}

# A router that serves no other network would be left with nothing but its public address.
_routers := {id |
	some id in (object.keys(teardown.routers) | _left("Router"))
	count(owners.router(id).against) == 0
	every port in object.get(cloud.device_ports, id, []) {
		_only_for_this_network(port)
	}
}

_only_for_this_network(port) if not cloud.is_router_interface(port)

_only_for_this_network(port) if port.network_id == teardown.network
