# METADATA
# title: The project's quotas leave room to grow
# description: |
#   Finds ports, security groups, their rules, floating IPs or instances near the project's quota.
# custom:
#   severity: warning
#   requires: []
#   optional: [openstack.network_quotas, openstack.compute_quotas]
#   params:
#     percent:
#       default: 90
#       description: The share of a quota, used or reserved, at which to warn.
#   why: At the limit, new nodes and load balancers fail to appear, and a rolling upgrade stalls.
#   fix: Free what is unused (see the leftovers rules), or ask the cloud's operator for more.
package rules.quota.headroom

import data.lib.settings
import data.lib.sources

findings contains finding if {
	some quota in _quotas

	# A limit of -1 is none, and an unused limit of 0 is the operator's choice.
	quota.limit >= 0
	taken := quota.used + quota.reserved
	taken > 0
	percent := settings.params(rego.metadata.chain()).percent
	taken * 100 >= quota.limit * percent

	resource := _resources[quota.id]
	finding := {
		"subject": {"kind": "Quota", "id": quota.id, "name": quota.id},
		"cause": "The project is near a quota",
		"message": $"{taken} of {quota.limit} {resource.noun} are taken; at the limit, {resource.effect}",
		"evidence": {"limit": quota.limit, "used": quota.used, "reserved": quota.reserved, "percent": percent},
		"advice": $"Free some, or ask an admin: openstack quota set --{resource.flag} {max([taken, quota.limit]) * 2} {input.cloud.project_id}",
	}
}

skipped contains sources.problem(source) if {
	some source in ["openstack.network_quotas", "openstack.compute_quotas"]
	sources.unknown(source)
}

_quotas contains quota if some quota in input.openstack.network_quotas

# Nova still reports quotas for what Neutron now counts.
_quotas contains quota if {
	some quota in input.openstack.compute_quotas
	quota.id == "instances"
}

_resources := {
	"port": {"noun": "ports", "flag": "ports", "effect": "new nodes and load balancers fail"},
	"security_group": {"noun": "security groups", "flag": "secgroups", "effect": "a Service that needs a group fails"},
	"security_group_rule": {"noun": "security group rules", "flag": "secgroup-rules", "effect": "no port can be opened"},
	"floatingip": {"noun": "floating IPs", "flag": "floating-ips", "effect": "a new Service gets no public address"},
	"instances": {"noun": "instances", "flag": "instances", "effect": "nodes cannot be added or rolled"},
}
