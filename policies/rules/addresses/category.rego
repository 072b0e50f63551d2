# METADATA
# scope: subpackages
# title: Addresses of Nodes and Machines
# custom:
#   shown_in: [nodes]
package rules.addresses
