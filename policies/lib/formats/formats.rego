# The names that controllers give.
# A name says which cluster a resource claims to be from. It is never proof: many clusters are called "kubernetes".
# Each parser gives {"kind", "cluster", "key"}, where key is the "namespace/name" of the Service or Ingress.
package lib.formats

# Parses a load balancer's name or tag. A cluster's name may hold "_" and the last two fields cannot.
name(text) := {"kind": match[1], "cluster": match[2], "key": $"{match[3]}/{match[4]}"} if {
	match := _match(`^kube_(service|ingress)_(.*)_([^_]+)_([^_]+)$`, text)
}

# Parses the description of a load balancer or a floating IP.
description(text) := {"kind": "service", "cluster": match[2], "key": match[1]} if {
	match := _match(`^(?:Floating IP for )?Kubernetes external service (\S+/\S+) from cluster (.*)$`, text)
} else := {"kind": "ingress", "cluster": match[3], "key": $"{match[2]}/{match[1]}"} if {
	match := _match(`^(?:Floating IP for )?Kubernetes [iI]ngress (\S+) in namespace (\S+) from cluster (.*?)(?:, version: \S*)?$`, text)
}

# What a load balancer says of itself. Its name counts first, unless it may have been cut.
load_balancer(lb) := name(lb.name) if {
	not cut(lb.name)
	name(lb.name)
} else := description(lb.description) if {
	not cut(lb.description)
	description(lb.description)
} else := name(lb.name)

# Parses an `lb-sg-` group, and adds its Service's "uid". Cluster and key are "" if its description was changed.
group(resource) := object.union({"kind": "service", "uid": match[1]}, _group_description(resource.description)) if {
	match := _match(`^lb-sg-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})-.`, resource.name)
}

# The cluster in the description that Cluster API gives. It is "namespace-name" or the bare name.
cluster_api(text) := _match(`^Created by cluster-api-provider-openstack cluster (\S+)$`, text)[1]

# The name and tag that the cloud controller gives the load balancer of the Service "namespace/name".
service_name(cluster, key) := hex.decode(substring(hex.encode(whole), 0, 2 * _longest)) if {
	whole := $"kube_service_{cluster}_{replace(key, "/", "_")}"
}

# The name that early controllers gave a Service's load balancer.
legacy_name(service) := substring($"a{replace(service.metadata.uid, "-", "")}", 0, 32)

# The text has the greatest length, so its end may be missing.
cut(text) if {
	is_string(text)
	count(hex.encode(text)) >= 2 * _longest
}

# The load balancer has the name that Cluster API gives an API server's.
api_server(lb) if _match(`^k8s-clusterapi-cluster-.+-kubeapi$`, lb.name)

# The cluster UIDs in a load balancer's tags.
cluster_uids(lb) := {trim_prefix(tag, uid_prefix) | some tag in lb.tags; startswith(tag, uid_prefix)}

# The start of the tag that holds the UID of a cluster's kube-system namespace.
uid_prefix := "kube_cluster_id_"

# Cluster names that installers set when the user sets none, and that so tell no cluster from another.
default_names := {"", "kubernetes", "cluster.local"}

# In bytes.
_longest := 255

_match(pattern, text) := regex.find_all_string_submatch_n(pattern, text, 1)[0] if is_string(text)

_group_description(text) := {"cluster": match[2], "key": match[1]} if {
	match := _match(`^Security Group for (\S+/\S+) Service LoadBalancer in cluster (.*)$`, text)
} else := {"cluster": "", "key": ""}
