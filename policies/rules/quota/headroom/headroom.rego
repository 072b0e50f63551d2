# METADATA
# title: The project's quotas leave room to grow
# description: |
#   Finds a quota of Neutron, Nova, Cinder or Octavia that a cluster draws on and that is nearly used up: ports, security groups and
#   their rules, floating IPs, instances, cores, RAM, server groups, volumes, snapshots, backups, and load balancers with their parts.
#   Octavia's quotas count only with `octaviaQuotas: true` in the config file.
# custom:
#   severity: warning
#   requires: []
#   optional: [openstack.*]
#   params:
#     percent:
#       default: 90
#       description: The share of a quota, used or reserved, at which to warn.
#   why: At the limit, new nodes, volumes and load balancers fail to appear, and a rolling upgrade stalls.
#   fix: Free what is unused (see the leftovers rules), or ask the cloud's operator for more.
package rules.quota.headroom

import data.lib.internal.quotas
import data.lib.settings
import data.lib.sources
import data.lib.suggest

findings contains finding if {
	some name, quota in quotas.by_name

	# An unused limit of 0 is the operator's choice.
	taken := quota.used + quota.reserved
	taken > 0
	percent := settings.params(rego.metadata.chain()).percent
	taken * 100 >= quota.limit * percent

	finding := {
		"subject": quotas.ref(name),
		"cause": "The project is near a quota",
		"message": $"{taken} of {quota.limit} {quota.noun} are taken; at the limit, {quota.effect}",
		"evidence": {"limit": quota.limit, "used": quota.used, "reserved": quota.reserved, "percent": percent},
		"advice": quotas.advice(name, 0),
	}
}

skipped contains sources.problem(source) if {
	some source in ["openstack.network_quotas", "openstack.compute_quotas"]
	sources.unknown(source)
}

# Neutron serves the details of its quotas only with some quota drivers. The limits apply all the same.
notices contains suggest.command(sentence, ["openstack", "quota", "show", "--network"]) if {
	sources.state("openstack.network_quotas") == "absent"
	sources.complete("openstack.ports")
	sentence := "Neutron does not tell how much of its quotas is used, so they were not checked. To see them:"
}
