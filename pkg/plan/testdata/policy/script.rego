# Findings that a test spells out in ConfigMaps. Each fires while all of `with` and none of `without` are true.
package script

scripted(rule) := {finding |
	some holder in input.kubernetes.cni_configmaps
	spec := json.unmarshal(holder.data.spec)
	object.get(spec, "rule", "") == rule
	every fact in object.get(spec, "with", []) { fact in facts }
	every fact in object.get(spec, "without", []) { not fact in facts }
	finding := {
		"subject": {"kind": "Node", "name": holder.metadata.name}, "message": "is broken",
		"severity": object.get(spec, "severity", ""), "actions": object.get(spec, "actions", []),
		"caused_by": [{"subject": {"kind": "Node", "name": spec.cause}} | spec.cause != ""],
	}
}

facts contains $"route {route.destination} {route.nexthop}" if {
	some router in input.openstack.routers
	some route in router.routes
}

facts contains $"pair {port.id} {pair.ip_address}" if {
	some port in input.openstack.ports
	some pair in port.allowed_address_pairs
}

facts contains $"member {port.id} {id}" if {
	some port in input.openstack.ports
	some id in port.security_groups
}

facts contains $"group {group.id}" if some group in input.openstack.security_groups
