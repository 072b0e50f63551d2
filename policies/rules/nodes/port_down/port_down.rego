# METADATA
# title: The ports of every running Node are up
# description: >-
#   Finds a port of a running server that is disabled, or that has not been ACTIVE for longer than the grace period. It also finds
#   a running server with no port. It is an error for the port with the Node's address, and a warning for any other port.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.servers, openstack.ports]
#   why: No packet reaches the Node or leaves it through that port, whatever its security groups allow.
#   fix: Enable a disabled port (disruptive). Only the cloud's operator can repair a port that Neutron does not bring up.
package rules.nodes.port_down

import data.lib.cloud
import data.lib.lifecycle
import data.lib.nodes
import data.lib.suggest
import data.lib.symptom

findings contains lifecycle.for_node(name, finding) if {
	some name, attached in nodes.ports
	some port in attached
	_down(port)
	not _is_off(name)
	not _reports_no_status(name, port)

	finding := object.union(
		{
			"subject": nodes.ref(name),
			"key": port.id,
			"severity": _severity(name, port),
			"evidence": {"port_id": port.id, "status": port.status, "admin_state_up": port.admin_state_up},
		},
		_fault(port),
	)
}

findings contains lifecycle.for_node(name, symptom.after_grace(server.updated, "the server changed a moment ago", finding)) if {
	some name, server in nodes.server
	not nodes.ports[name]
	server.status == "ACTIVE"

	# Ports of another project are not listed, but Nova still shows their addresses.
	count(server.addresses) == 0

	finding := {
		"subject": nodes.ref(name),
		"cause": "The Node's server has no port",
		"message": $"its server {cloud.label(server)} runs, but has no port",
		"evidence": {"server_id": server.id},
		"advice": suggest.command(
			"Replace the Node, or attach its port again:",
			["openstack", "server", "add", "port", "--", server.id, "PORT"],
		),
	}
}

_is_off(name) if symptom.stopped_state(nodes.server[name])

_is_off(name) if nodes.server[name].status in {"SOFT_DELETED", "DELETED"}

_changed_at(port) := object.get(port, "updated_at", null)

_down(port) if port.admin_state_up == false

_down(port) if port.status in {"DOWN", "BUILD", "ERROR"}

# Without an agent for them, the ports of bare-metal servers and passed-through devices stay DOWN while they work.
_reports_no_status(name, port) if {
	port.admin_state_up
	port["binding:vnic_type"] in {"baremetal", "direct-physical"}
	symptom.condition(nodes.by_name[name], "Ready").status == "True"
}

_severity(name, port) := "error" if {
	some fixed in port.fixed_ips
	fixed.ip_address in nodes.internal_ips[name]
} else := "error" if {
	count(nodes.ports[name]) == 1
} else := "warning"

_fault(port) := {
	"cause": "A port of the Node is disabled",
	"message": $"its port {cloud.label(port)} is disabled (administratively down)",
	"advice": suggest.command(
		"Unless someone isolated the Node on purpose, enable the port:",
		["openstack", "port", "set", "--enable", "--", port.id],
	),
	"actions": [{"verb": "port.enable", "target": cloud.ref("Port", port)}],
} if {
	port.admin_state_up == false
} else := symptom.after_grace(_changed_at(port), "the port changed a moment ago", {
	"cause": "A port of the Node is down",
	"message": $"its server runs, but its port {cloud.label(port)} has been {port.status}{symptom.since(_changed_at(port))}",
	"advice": suggest.command(
		"Ask the cloud's operator to check the port's binding and the network agent of its host:",
		["openstack", "port", "show", "--", port.id],
	),
})
