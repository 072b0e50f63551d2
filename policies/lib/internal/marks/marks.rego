# The cluster that a resource's name, description, tags or metadata say it belongs to.
# A mark can be copied or overwritten, so it only makes a cluster the presumed owner.
package lib.internal.marks

import data.lib.formats
import data.lib.installers
import data.lib.loadbalancers
import data.lib.volumes

# The mark on an OpenStack resource, as {"cluster", "made_by", "by_installer"}. Undefined if it has none that names a cluster.
# An installer works before a cluster has nodes, and the other makers only afterwards.
of(kind, resource) := {"cluster": cluster, "made_by": made_by, "by_installer": made_by == cluster_api} if {
	[cluster, made_by] := _controllers_mark(resource)
	cluster != ""
} else := min(found) if {
	found := {{"cluster": match[1], "made_by": entry.title, "by_installer": true} |
		some entry in _installers_patterns
		kind in object.get(entry, "kinds", [kind])
		some text in _texts(resource)
		some match in regex.find_all_string_submatch_n(entry.pattern, text, 1)
	}
	count(found) > 0
}

# What Cluster API makes is marked "NAMESPACE-NAME", while the cloud controller usually has only NAME.
cluster_api := "Cluster API"

_controllers_mark(resource) := [cluster, "Cinder CSI driver"] if {
	cluster := volumes.csi_cluster(resource)
} else := [parsed.cluster, _controller[parsed.kind]] if {
	parsed := _parse(resource)
} else := [cluster, cluster_api] if {
	cluster := formats.cluster_api(resource.description)
} else := [cluster, cluster_api] if {
	cluster := formats.cluster_api_group(resource)
} else := [cluster, cluster_api] if {
	is_string(resource.name)
	cluster := regex.find_all_string_submatch_n(`^k8s-clusterapi-cluster-(.+?)(?:-kubeapi)?$`, resource.name, 1)[0][1]
}

_controller := {"service": "cloud controller", "ingress": "Octavia Ingress controller"}

_parse(resource) := parsed if {
	parsed := loadbalancers.origin[resource.id]
} else := parsed if {
	parsed := formats.group(resource)
} else := parsed if {
	parsed := formats.name(resource.name)
} else := formats.description(resource.description)

# The first group of each pattern is the cluster's name.
_installers_patterns := array.concat(
	[object.union(entry, {"title": installers.table[entry.installer].title}) | some entry in _built_in],
	[{"title": entry.title, "pattern": pattern} |
		some entry in installers.table
		some pattern in entry.marks
		contains(pattern, "(?P<cluster>")
	],
)

# A pattern with "kinds" is too weak for any other kind of resource.
_built_in := [
	{"installer": "openshift", "pattern": `^openshiftClusterID=(.+)$`},
	{"installer": "gardener", "pattern": `^kubernetes\.io-cluster-(shoot--[^=]+)`},
	{"installer": "gardener", "pattern": `^(shoot--\S+--\S+)$`, "kinds": ["Network", "Router", "SecurityGroup"]},
	{"installer": "kops", "pattern": `^KubernetesCluster=(.+)$`},
	{"installer": "kops", "pattern": `^(?:masters|nodes|bastions)\.([^.]+\.\S+)$`, "kinds": ["SecurityGroup"]},
	{"installer": "kubespray", "pattern": `^(\S+)-k8s(?:-master|-worker)?$`, "kinds": ["SecurityGroup"]},
	{"installer": "kubespray", "pattern": `^(\S+)-k8s-(?:master|node)-`, "kinds": ["Server", "Port"]},
	{"installer": "magnum-heat", "pattern": `^(\S+)-[a-z0-9]{12}-secgroup_kube_(?:master|minion)`},
]

_texts(resource) := {text |
	some text in array.flatten([
		object.get(resource, "name", null),
		[tag | some tag in resource.tags],
		[$"{key}={value}" | some key, value in resource.metadata],
	])
	is_string(text)
}
