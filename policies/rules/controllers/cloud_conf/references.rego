# What cloud.conf names, held against the cloud.
package rules.controllers.cloud_conf

import data.lib.cloud
import data.lib.internal.spelling
import data.lib.nodes
import data.lib.requests
import data.lib.services
import data.lib.sources

# A cluster that spans regions or projects has a controller for each.
findings contains finding if {
	count(input.kubernetes.cloud_controllers) == 1
	count(nodes.server) > 0
	controller := input.kubernetes.cloud_controllers[0]
	some key, text in _elsewhere(controller.config.global)
	_counts(key)
	finding := {
		"subject": _ref(controller),
		"key": key,
		"severity": {true: "warning", false: "error"}[_waiting == []],
		"cause": "cloud.conf does not lead the cloud controller to its Nodes' region and project",
		"message": text,
		"explains": array.concat(_waiting, [{"rule": "controllers/not-ready", "subject": _ref(controller)} | key != "tenant-id"]),
	}
}

findings contains finding if {
	some controller in input.kubernetes.cloud_controllers
	some [section, key, kind] in _ids
	id := controller.config[section][key]
	sources.gone(kind, id)
	_is_not_reported(section)
	finding := {
		"subject": _ref(controller),
		"key": key,
		"cause": "cloud.conf names something that does not exist",
		"message": $"{key} in its cloud.conf names {lower(kind)} {id}, which does not exist{spelling.meant(id, _listed[kind])}",
		"explains": [{"rule": "routes/missing-route"} | section == "route"],
	}
}

findings contains finding if {
	some controller in input.kubernetes.cloud_controllers
	wanted := controller.config.networking["internal-network-name"]
	names := {name | some server in nodes.server; some name, _ in server.addresses}
	count(names) > 0
	count({name | some name in wanted} & names) == 0
	finding := {
		"subject": _ref(controller),
		"key": "internal-network-name",
		"cause": "cloud.conf names a network that no Node is on",
		"message": concat("", [
			$"internal-network-name in its cloud.conf is {concat(" and ", wanted)}, and no Node's server is on a network of that name",
			spelling.hint(wanted[0], names), ", so Nodes get no InternalIP",
		]),
		"explains": [{"rule": "nodes/uninitialized"}],
	}
}

_ids := [
	["loadbalancer", "subnet-id", "Subnet"], ["loadbalancer", "member-subnet-id", "Subnet"], ["loadbalancer", "network-id", "Network"],
	["loadbalancer", "floating-network-id", "Network"], ["route", "router-id", "Router"],
]

_listed := {"Subnet": cloud.subnets, "Network": cloud.networks, "Router": cloud.routers}

_is_not_reported("route")

# loadbalancers/cannot-build reports the key on each Service that waits.
_is_not_reported("loadbalancer") if {
	count(services.pending) == 0
	not requests.switched_off
}

_elsewhere(global) := object.union_n([
	{"region": $"its cloud.conf has region={global.region}, and the Nodes' servers are in region {input.cloud.region}" |
		not global.region in {"", input.cloud.region}
		input.cloud.region != ""
	},
	{"tenant-id": $"its cloud.conf has tenant-id={id}, and the Nodes' servers are in project {input.cloud.project_id}" |
		id := global["tenant-id"]
		not id in {"", input.cloud.project_id}
	},
	{"os-endpoint-type": $"its cloud.conf has os-endpoint-type={type}, so it finds no endpoint; the types are public, internal and admin" |
		type := global["os-endpoint-type"]
		not type in {"", "public", "internal", "admin"}
	},
])

# An application credential or a trust brings its own project, and the snapshot does not show which login is used.
_counts(key) if key != "tenant-id"

_counts("tenant-id") if {
	some link in _waiting
	link.rule == "nodes/uninitialized"
}

_waiting := array.concat(
	[{"rule": "loadbalancers/no-address", "subject": services.ref(key)} | some key in services.pending],
	[{"rule": "nodes/uninitialized", "subject": nodes.ref(name)} |
		some name, node in nodes.by_name
		some taint in node.spec.taints
		taint.key == "node.cloudprovider.kubernetes.io/uninitialized"
	],
)
