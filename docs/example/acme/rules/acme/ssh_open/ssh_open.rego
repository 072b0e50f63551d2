# METADATA
# title: No group opens SSH to everyone
# description: Finds a security group with a rule for TCP port 22 from any address.
# custom:
#   severity: warning
#   requires: [openstack.security_groups]
#   why: Nodes are to be reached through the bastion only.
#   fix: Replace the rule with one that admits the bastion's group.
package rules.acme.ssh_open

import data.lib.cloud

findings contains finding if {
	some group in input.openstack.security_groups
	some rule in group.security_group_rules
	rule.direction == "ingress"
	rule.protocol in {"tcp", "6", null}
	covers_ssh(rule)
	from_anywhere(rule)

	finding := {
		"subject": cloud.ref("SecurityGroup", group),
		"key": rule.id,
		"message": "it admits SSH from any address",
		"evidence": {"rule": rule},
		"advice": $"Admit the bastion's group, then: openstack security group rule delete {rule.id}",
	}
}

covers_ssh(rule) if rule.port_range_min == null

covers_ssh(rule) if {
	rule.port_range_min <= 22
	rule.port_range_max >= 22
}

from_anywhere(rule) if {
	rule.remote_ip_prefix in {null, "0.0.0.0/0", "::/0"}
	rule.remote_group_id == null
	object.get(rule, "remote_address_group_id", null) == null
}
