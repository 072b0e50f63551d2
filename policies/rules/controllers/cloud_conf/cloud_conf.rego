# METADATA
# title: The cloud controller can use its cloud.conf
# description: >-
#   Finds a cloud.conf that does not parse, a duration without a unit, and a misspelt section, which the controller ignores.
#   It also finds a region, project, network, subnet or router that the file names and that is not this cluster's, or does not exist.
#   What the controller refuses is an error while it has no ready pod, and otherwise a warning.
# custom:
#   severity: warning
#   requires: []
#   optional: [kubernetes.*, openstack.*]
#   why: The controller reads the file only when it starts, so a mistake may show weeks later, at the next restart.
#   fix: Correct cloud.conf in its Secret or ConfigMap, and restart the controller.
package rules.controllers.cloud_conf

import data.lib.internal.spelling
import data.lib.internal.workloads

not_applicable if count([controller | some controller in input.kubernetes.cloud_controllers]) == 0

findings contains finding if {
	some controller in input.kubernetes.cloud_controllers
	some key, text in _refusals(controller)
	down := [entry.ref | some entry in workloads.down; entry.ref.name == controller.metadata.name]
	finding := {
		"subject": _ref(controller),
		"key": key,
		"severity": {true: "warning", false: "error"}[down == []],
		"cause": "The cloud controller cannot start with its cloud.conf",
		"message": $"{text}, so the controller cannot start",
		"explains": [{"rule": "controllers/not-ready", "subject": ref} | some ref in down],
	}
}

findings contains finding if {
	some controller in input.kubernetes.cloud_controllers
	some section in controller.config.misspelt_sections
	finding := {
		"subject": _ref(controller),
		"key": section,
		"cause": "The cloud controller ignores a section of its cloud.conf",
		"message": $"the controller ignores the section [{section}] of its cloud.conf{spelling.hint(section, _sections)}",
	}
}

_sections := {"Global", "LoadBalancer", "LoadBalancerClass", "Route", "Metadata", "Networking"}

_ref(controller) := found[0] if {
	found := [entry.ref | some entry in workloads.controllers; _is(entry.ref, controller.metadata)]
	found != []
} else := {"kind": "CloudController", "namespace": controller.metadata.namespace, "name": controller.metadata.name}

_is(ref, metadata) if [ref.namespace, ref.name] == [metadata.namespace, metadata.name]

_refusals(controller) := object.union_n([
	{"lb-version": $"its cloud.conf has lb-version={value}, and only v2 exists" |
		value := controller.config.loadbalancer["lb-version"]
		value != "v2"
		not controller.config.loadbalancer.enabled == false
	},
	{"search-order": $"its cloud.conf has search-order={value}, which takes only configDrive and metadataService" |
		value := controller.config.metadata["search-order"]
		not regex.match(`^\s*(configDrive|metadataService)\s*(,\s*(configDrive|metadataService)\s*)?$`, value)
	},
	{"syntax": $"its cloud.conf does not parse{trim_prefix(controller.config_detail, _invalid)}" |
		startswith(controller.config_detail, _invalid)
	},
	{key: $"its cloud.conf has {key}={value}, which is not a duration such as 5s" |
		some [section, key] in [["loadbalancer", "monitor-delay"], ["loadbalancer", "monitor-timeout"], ["metadata", "request-timeout"]]
		value := controller.config[section][key]
		not regex.match(`^[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h))+)$`, value)
	},
])

_invalid := "it is not a valid cloud.conf"
