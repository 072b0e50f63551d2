# METADATA
# scope: subpackages
# title: Machines
# custom:
#   shown_in: [nodes]
package rules.machines
