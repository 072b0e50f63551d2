# METADATA
# title: The names that controllers give
# description: |
#   A name says which cluster a resource claims to come from. It is never proof, because many clusters are called "kubernetes".
#   The parsers give {"kind", "cluster", "key"}. The kind is "service" or "ingress", and the key is that object's "namespace/name".
package lib.formats

# METADATA
# description: Parses a load balancer's name or tag, such as `kube_service_prod_default_web`. Undefined for any other text.
name(text) := {"kind": match[1], "cluster": match[2], "key": $"{match[3]}/{match[4]}"} if {
	# A cluster's name may contain "_", and the last two fields cannot.
	match := _match(`^kube_(service|ingress)_(.*)_([^_]+)_([^_]+)$`, text)
}

# METADATA
# description: Parses the description of a load balancer or a floating IP. Undefined if no controller wrote it.
description(text) := {"kind": "service", "cluster": match[2], "key": match[1]} if {
	match := _match(`^(?:Floating IP for )?Kubernetes external service (\S+/\S+) from cluster (.*)$`, text)
} else := {"kind": "ingress", "cluster": match[3], "key": $"{match[2]}/{match[1]}"} if {
	match := _match(`^(?:Floating IP for )?Kubernetes [iI]ngress (\S+) in namespace (\S+) from cluster (.*?)(?:, version: \S*)?$`, text)
}

# METADATA
# description: Parses a load balancer's name or description. Its name counts first, unless it may have been cut.
load_balancer(lb) := name(lb.name) if {
	not cut(lb.name)
	name(lb.name)
} else := description(lb.description) if {
	not cut(lb.description)
	description(lb.description)
} else := name(lb.name)

# METADATA
# description: The cluster in the description that Cluster API gives. It is "namespace-name" or the bare name.
cluster_api(text) := _match(`^Created by cluster-api-provider-openstack cluster (\S+)$`, text)[1]

# METADATA
# description: The name and tag that the cloud controller gives to the load balancer of the Service "namespace/name".
service_name(cluster, key) := hex.decode(substring(hex.encode(whole), 0, 2 * _longest)) if {
	whole := $"kube_service_{cluster}_{replace(key, "/", "_")}"
}

# METADATA
# description: The name that early controllers gave a Service's load balancer.
legacy_name(service) := substring($"a{replace(service.metadata.uid, "-", "")}", 0, 32)

# METADATA
# description: The text has the greatest length, so its end may be missing.
cut(text) if {
	is_string(text)
	count(hex.encode(text)) >= 2 * _longest
}

# METADATA
# description: The load balancer has the name that Cluster API gives to the load balancer of an API server.
api_server(lb) if _match(`^k8s-clusterapi-cluster-.+-kubeapi$`, lb.name)

# METADATA
# description: The cluster UIDs in a load balancer's tags.
cluster_uids(lb) := {trim_prefix(tag, uid_prefix) | some tag in lb.tags; startswith(tag, uid_prefix)}

# METADATA
# description: The start of the tag that holds the UID of a cluster's kube-system namespace.
uid_prefix := "kube_cluster_id_"

# METADATA
# description: Cluster names that installers set when the user sets none, and that so tell no cluster from another.
default_names := {"", "kubernetes", "cluster.local"}

# In bytes.
_longest := 255

_match(pattern, text) := regex.find_all_string_submatch_n(pattern, text, 1)[0] if is_string(text)
