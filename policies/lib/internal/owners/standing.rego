package lib.internal.owners

import data.lib.cloud
import data.lib.formats
import data.lib.internal.occupants
import data.lib.internal.owners.uses
import data.lib.internal.teardown
import data.lib.lifecycle
import data.lib.loadbalancers
import data.lib.nodes
import data.lib.sources

# Is this the cluster that would see the owner? "No Service or PersistentVolume here uses it" is true of everything if the user
# gave the wrong context or region, or if the cluster is being restored. `cleanup` asks `owners.clusters` instead.

# Why "OpenStack does not have it" may only mean that the wrong project or region was read. Undefined if the cloud is the right one.
wrong_cloud := _no_servers if {
	_no_servers
} else := $"{_partly_elsewhere}; check the resource there, with --os-region-name or --os-cloud" if {
	_partly_elsewhere
}

# Why a missing owner proves nothing in this cluster, whatever is claimed. Undefined if it can.
unfit := _too_young if {
	_too_young
} else := _no_servers if {
	_no_servers
} else := _no_settled_nodes if {
	_no_settled_nodes
} else := _contradicted_node

# Why this cluster may not see the owner of a resource that was created at this time. A claim settles these.
blind_spots(created_at) := union({
	_places_elsewhere,
	{_being_restored | _being_restored},
	{$"server {occupants.label(unsure)} may not be our node" | unsure := _nodes_servers - servers_by_verdict.ours; count(unsure) > 0},
	{"it is older than this cluster, which may be a restored copy that does not have all its objects yet" |
		lifecycle.time_ns(created_at) < lifecycle.time_ns(input.cluster.created_at)
	},
})

_nodes_servers := servers & object.keys(cloud.servers)

_too_young := "this cluster is younger than --grace, and its objects may not all be restored yet; wait, or give a shorter --grace" if {
	lifecycle.recent(input.cluster.created_at)
}

_no_servers := $"{_why_no_servers}, so this may be the wrong cluster or cloud; check --context, --os-cloud and --os-region-name" if {
	not teardown.active
	count(_nodes_here) == 0
}

default _why_no_servers := "no Node of this cluster is a server in this project and region"

_why_no_servers := sources.problem(min(unknown)) if {
	unknown := {name | some name in ["kubernetes.nodes", "openstack.servers"]; sources.unknown(name)}
	count(unknown) > 0
} else := "this cluster has no Nodes" if {
	count(nodes.by_name) == 0
}

# An old snapshot does not have the cluster's own age.
_no_settled_nodes := "every Node is younger than --grace, so the cluster may be new or just restored; wait, or give a shorter --grace" if {
	not teardown.active
	every name in _nodes_here {
		lifecycle.recent(nodes.by_name[name].metadata.creationTimestamp)
	}
}

_nodes_here := {name | some id, names in occupants.server_nodes; cloud.servers[id]; some name in names}

_contradicted_node := $"the providerID of Node {name} names the wrong server, so our nodes are not known; correct that Node first" if {
	count(nodes.contradicted) > 0
	name := min(object.keys(nodes.contradicted))
}

_partly_elsewhere := min(_places_elsewhere) if count(_places_elsewhere) > 0

_places_elsewhere contains $"Node {name} is in region {region}, and only {input.cloud.region} was read" if {
	input.cloud.region != ""
	some name, node in nodes.by_name
	not name in _nodes_here
	region := regex.find_all_string_submatch_n(`^openstack:///?([^/]+)/[^/]+$`, node.spec.providerID, 1)[0][1]
	region != input.cloud.region
}

_places_elsewhere contains $"the server of Node {name} is in another project" if {
	some name, id in nodes.named_server_id
	not name in _nodes_here
	sources.lookup("Server", id) == "other-project"
}

_places_elsewhere contains $"the cloud controller works in region {region}, and only {input.cloud.region} was read" if {
	input.cloud.region != ""
	some workload in input.kubernetes.cloud_controllers
	region := workload.config.global.region
	not region in {"", input.cloud.region}
}

# A restored cluster has a new UID and its old servers.
_being_restored := $"load balancer {cloud.label(lb)} leads to our nodes under another cluster UID, so a restore may be in progress" if {
	ids := {id |
		some id in uses.unused_load_balancers
		count(formats.cluster_uids(loadbalancers.by_id[id]) - {uid}) > 0
		"members" in grounds(id, "for")
	}
	lb := loadbalancers.by_id[min(ids)]
}
