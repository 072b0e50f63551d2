package lib.formats

# METADATA
# description: |
#   The controller that made a security group, by the group's name: "service" for the cloud controller's `lb-sg-` groups,
#   "ingress" for the Octavia Ingress controller's, or "cluster-api". Undefined for any other group.
#   A controller deletes the rules that others add to its group.
group_controller(resource) := controller if {
	some controller, pattern in _group_names
	_match(pattern, resource.name)
}

# METADATA
# description: The security group belongs to one Service or Ingress. Its controller adds it to the nodes' ports and removes it again.
load_balancer_group(resource) if group_controller(resource) in {"service", "ingress"}

# METADATA
# description: |
#   Parses an `lb-sg-` group as {"kind": "service", "cluster", "key", "uid"}, where uid is the Service's.
#   The cluster and the key are "" if the group's description was changed.
group(resource) := object.union({"kind": "service", "uid": match[1]}, _group_description(resource.description)) if {
	match := _match(`^lb-sg-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})-.`, resource.name)
}

# METADATA
# description: The "NAMESPACE-NAME" of the Cluster for which Cluster API made a security group.
cluster_api_group(resource) := _match(`^k8s-cluster-(.+)-secgroup-(?:controlplane|worker|bastion)$`, resource.name)[1]

# METADATA
# description: The UID of the cluster for which the plugin made a security group. Undefined for any other group.
plugin_group(resource) := _match(`^Made by kubectl-openstack for cluster (\S+)$`, resource.description)[1]

_group_names := {
	"service": `^lb-sg-`,
	"ingress": `^kube_ingress_`,
	"cluster-api": `^k8s-cluster-.+-secgroup-`,
}

_group_description(text) := {"cluster": match[2], "key": match[1]} if {
	match := _match(`^Security Group for (\S+/\S+) Service LoadBalancer in cluster (.*)$`, text)
} else := {"cluster": "", "key": ""}
