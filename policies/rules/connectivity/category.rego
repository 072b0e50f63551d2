# METADATA
# scope: subpackages
# title: Security groups and MTU
# custom:
#   shown_in: [nodes, networks, routers]
#   cuts_traffic: true
package rules.connectivity
