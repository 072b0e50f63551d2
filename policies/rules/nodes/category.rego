# METADATA
# scope: subpackages
# title: Nodes
# custom:
#   shown_in: [nodes]
#   cuts_traffic: true
package rules.nodes
