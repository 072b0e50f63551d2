# METADATA
# title: Node ports accept the ingress VIP
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.ports]
#   fix: Add the allowed address pair, here and in the machine template.
#   params:
#     address: {default: 192.0.2.10, description: The ingress VIP.}
package rules.acme.vip_pair

import data.lib.cloud
import data.lib.nodes
import data.lib.settings

vip := settings.params(rego.metadata.chain()).address

findings contains finding if {
	some ports in nodes.ports
	some port in ports
	not vip in {pair.ip_address | some pair in port.allowed_address_pairs}

	subject := cloud.ref("Port", port)
	finding := {
		"subject": subject,
		"message": "the port drops traffic for the ingress VIP",
		"actions": [{"verb": "port.add-address-pair", "target": subject, "params": {"ip_address": vip}}],
	}
}
