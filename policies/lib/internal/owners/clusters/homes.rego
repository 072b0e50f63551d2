package lib.internal.owners.clusters

import data.lib.cloud
import data.lib.formats
import data.lib.internal.marks
import data.lib.ip
import data.lib.loadbalancers
import data.lib.settings

# A resource's home is the key of a running cluster, else the ID of the network that its cluster was on, else "".

# The IDs of each running cluster's resources, by its key. Clusters may share a resource.
_of_running_entries contains [key, id] if {
	some id, keys in _used_by_running
	some key in keys
}

_of_running_entries contains [home, id] if {
	some id, home in _home
	running[home]
}

of_running := {key: values |
	some key in {entry[0] | some entry in _of_running_entries}
	values := {entry[1] | some entry in _of_running_entries; entry[0] == key}
}

# The IDs of the resources of each cluster without servers, by its name and network.
_of_idle_entries contains [place, id] if {
	some id, home in _home
	not running[home]
	place := {"name": _idle_name(mark_of[id].cluster, home), "network": home}
}

of_idle := {key: values |
	some key in {entry[0] | some entry in _of_idle_entries}
	values := {entry[1] | some entry in _of_idle_entries; entry[0] == key}
}

# A cluster without servers, as the functions of life.rego take it. The network and the UID may be "".
# "network_names" holds the name under which an installer made the network for this cluster, and "names" all its names.
idle(name, network, uid, more_names) := {
	"name": name, "network": network, "uid": uid,
	"network_names": network_names, "names": (({name} | network_names) | more_names),
} if {
	network_names := {given |
		given := marks.of("Network", cloud.networks[network]).cluster
		_is_network_of(given, network, {name} | more_names)
	}
}

# The cluster that `cleanup` is asked about. Undefined in any other command.

# METADATA
# custom:
#   cleanup: only
to_clean := idle(
	settings.cluster.name.value, data.user.cleanup.network_id, object.get(settings.cluster, ["uid", "value"], ""),
	{name | some name in data.user.cleanup.cluster_api_names},
)

# The IDs of the resources with that cluster's mark that nothing running uses, and of what goes with them.
made_by(cluster) := marked | {id | some id in _idle_extras; _goes_with(entries[id], cluster)} if {
	marked := {id | some id, home in _home; home == cluster.network; _has_name(cluster, mark_of[id])}
}

# What the controller of the cluster on a network was called, and which UID that cluster had, as far as the network shows one of each.
left_on(network) := object.union(
	{"name": min(names) | names := _controller_names[network]; count(names) == 1},
	{"uid": min(uids) | uids := _uids_on(network); count(uids) == 1},
)

# A name of the form "NAMESPACE-NAME" could be that of the cluster NAME.
fits(long, short) if endswith($"-{long}", $"-{short}")

_has_name(cluster, mark) if mark.cluster in cluster.names

_has_name(cluster, mark) if {
	mark.made_by == marks.cluster_api
	fits(mark.cluster, cluster.name)
}

_has_name(cluster, mark) if {
	some name in cluster.network_names
	fits(name, mark.cluster)
}

_is_network_of(given, _, names) if {
	some name in names
	fits(given, name)
}

_is_network_of(_, network, names) if left_on(network).name in names

_controller_names_entries contains [network_of(id), origin.cluster] if some id, origin in loadbalancers.origin

_controller_names := {key: values |
	some key in {entry[0] | some entry in _controller_names_entries}
	values := {entry[1] | some entry in _controller_names_entries; entry[0] == key}
}

_uids_on(network) := tagged if {
	tagged := {uid | some id, lb in loadbalancers.by_id; network_of(id) == network; some uid in formats.cluster_uids(lb)}
	count(tagged) > 0
} else := {formats.plugin_group(cloud.groups[id]) | some id in _idle_extras; _networks_in_rules(cloud.groups[id]) == {network}}

_networks_in_rules(group) := {subnet.network_id |
	some rule in group.security_group_rules
	some subnet in cloud.subnets
	ip.cidr(subnet.cidr) == ip.cidr(rule.remote_ip_prefix)
}

# Unused resources that name no cluster, but can go with one.
_idle_extras := {id | some id, entry in entries; entry.kind in {"SecurityGroup", "ServerGroup"}; not _used_by_running[id]}

_goes_with(entry, cluster) if formats.plugin_group(entry.object) == cluster.uid

_goes_with(entry, cluster) if {
	entry.kind == "ServerGroup"
	count({key | some key, other in running; some taken in other.names; named_after(entry.object, taken)}) == 0
	some name in (cluster.names - formats.default_names)
	named_after(entry.object, name)
}

_used_by_running_entries contains [id, key] if {
	some key, cluster in running
	some id in _used_by[cluster.context]
}

_used_by_running_entries contains [id, key] if {
	some id, servers in _servers_using
	some server in servers
	key := min(_keys_of_server[server])
}

_used_by_running := {key: values |
	some key in {entry[0] | some entry in _used_by_running_entries}
	values := {entry[1] | some entry in _used_by_running_entries; entry[0] == key}
}

_keys_of_server_entries contains [server, key] if {
	some key, cluster in running
	some server in cluster.servers
}

_keys_of_server := {key: values |
	some key in {entry[0] | some entry in _keys_of_server_entries}
	values := {entry[1] | some entry in _keys_of_server_entries; entry[0] == key}
}

_home := {id: _home_of(id, mark) | some id, mark in mark_of; not _used_by_running[id]}

# What is on no network goes with the only cluster that has its name.
_home_of(id, mark) := home if {
	home := _homes_on_networks[id]
} else := "" if {
	mark.cluster in formats.default_names
} else := min(homes) if {
	homes := _homes_named(mark.cluster)
	count(homes) == 1
} else := min(homes) if {
	count(_homes_named(mark.cluster)) == 0
	homes := _homes_of_related_names(mark)
	count(homes) == 1
} else := ""

_homes_on_networks := {id: _home_on(network_of(id), mark) | some id, mark in mark_of; not _used_by_running[id]}

_home_on(network, mark) := min(keys) if {
	keys := {key | some key, cluster in running; network in cluster.networks; some name in cluster.names; _related(name, mark.cluster)}
	count(keys) > 0
} else := network

_related(one, other) if fits(one, other)

_related(one, other) if fits(other, one)

_homes_by_name_entries contains [name, home] if {
	some id, home in _homes_on_networks
	name := mark_of[id].cluster
}

_homes_by_name_entries contains [name, key] if {
	some key, cluster in running
	some name in cluster.names
}

_homes_by_name := {key: values |
	some key in {entry[0] | some entry in _homes_by_name_entries}
	values := {entry[1] | some entry in _homes_by_name_entries; entry[0] == key}
}

_homes_named(name) := object.get(_homes_by_name, name, set())

# A running cluster would have its own "NAMESPACE-NAME" on its servers, so another one with the same NAME is not that cluster's.
_homes_of_related_names(mark) := {home |
	some name, homes in _homes_by_name
	fits(mark.cluster, name)
	some home in homes
	not running[home]
} if {
	mark.made_by == marks.cluster_api
} else := {home | some name in _cluster_api_names; fits(name, mark.cluster); some home in _homes_named(name)}

_cluster_api_names := {mark.cluster | some mark in mark_of; mark.made_by == marks.cluster_api}

_names_at_entries contains [home, name] if {
	some id, home in _home
	name := mark_of[id].cluster
}

_names_at := {key: values |
	some key in {entry[0] | some entry in _names_at_entries}
	values := {entry[1] | some entry in _names_at_entries; entry[0] == key}
}

# Cluster API's "NAMESPACE-NAME" and the controllers' name are one cluster, which `cleanup` knows by the latter.
_idle_name(name, home) := left_on(home).name if {
	fits(marks.of("Network", cloud.networks[home]).cluster, name)
	left_on(home).name
} else := max(shorter)[1] if {
	name in _cluster_api_names
	shorter := {[count(other), other] | some other in _names_at[home]; other != name; fits(name, other)}
	count(shorter) > 0
} else := name
