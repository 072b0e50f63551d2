package lib.machines

import data.lib.nodes

# METADATA
# description: The IDs of the groups that our OpenStackCluster manages, by role ("controlplane", "worker", "bastion").
managed_groups := {role: openstack_cluster.status[field].id |
	object.get(openstack_cluster.spec, "managedSecurityGroups", false) != false
	some role, field in {
		"controlplane": "controlPlaneSecurityGroup",
		"worker": "workerSecurityGroup",
		"bastion": "bastionSecurityGroup",
	}
}

# METADATA
# description: The field of our OpenStackCluster that holds rules for every node, as the served version spells it.
node_rules_field := $"spec.managedSecurityGroups.{scope}SecurityGroupRules" if {
	scope := object.get({"v1beta1": "allNodes"}, split(openstack_cluster.apiVersion, "/")[1], "clusterNodes")
}

# METADATA
# description: The status of an OpenStackCluster's API server load balancer (id, name, ip, internalIP), in any version.
api_load_balancer(resource) := status if {
	status := resource.status.apiServerManagedLoadBalancer
} else := resource.status.apiServerLoadBalancer

# METADATA
# description: The IDs of the ports that a machine or bastion of any cluster refers to.
referred_ports := {port.id |
	some resources in array.flatten([
		[server.status.resources | some server in input.kubernetes.openstackservers],
		[machine.status.resources | some machine in input.kubernetes.openstackmachines],
		[owner.status.bastion.resources | some owner in input.kubernetes.openstackclusters],
	])
	some port in resources.ports
}

# METADATA
# description: The providerID that a Node of this server should have, spelled as its Machine or the other Nodes do.
provider_id(server_id) := id if {
	id := by_key[server_keys[server_id][0]].object.spec.providerID
} else := $"openstack://{min(_regions)}/{server_id}" if {
	count(_regions) == 1
} else := $"openstack:///{server_id}"

# METADATA
# description: The region in a providerID, or "".
provider_region(id) := split(id, "/")[3] if {
	regex.match(`^openstack:///[^/]+/[^/]+$`, id)
} else := split(id, "/")[2] if {
	startswith(id, "openstack://")
} else := ""

_regions := {provider_region(nodes.by_name[name].spec.providerID) | some name, _ in nodes.named_server_id; nodes.server[name]}
