# METADATA
# scope: subpackages
# title: Real packets
# custom:
#   shown_in: [nodes, networks]
#   cuts_traffic: true
package rules.probes
