# METADATA
# title: Each Node can keep its address
# description: Finds a subnet without DHCP on which a Node has its IPv4 address, although its server has no config drive.
# custom:
#   severity: warning
#   requires: [kubernetes.nodes, openstack.subnets]
#   why: The node loses its address when its lease ends or it restarts, and a new node gets none.
#   fix: Switch DHCP on again. If the image sets a static address, waive the finding.
package rules.nodes.dhcp_off

import data.lib.cloud
import data.lib.lists
import data.lib.nodes
import data.lib.pods
import data.lib.suggest

findings contains finding if {
	some id, subnet in cloud.subnets
	subnet.enable_dhcp == false
	names := {name | some name, address in pods.primary[4]; address.subnet_id == id; nodes.server[name].config_drive == ""}
	count(names) > 0
	finding := {
		"subject": cloud.ref("Subnet", subnet),
		"cause": "The nodes' subnet has no DHCP",
		"message": $"DHCP is off, and there is no config drive on {lists.brief(names, 3)}, so an address lasts only as long as its lease",
		"evidence": {"nodes": names},
		"advice": suggest.command("Unless the image sets a static address:", ["openstack", "subnet", "set", "--dhcp", "--", id]),
	}
}
