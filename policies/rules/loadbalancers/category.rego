# METADATA
# scope: subpackages
# title: Load balancers
# custom:
#   shown_in: [loadbalancers]
#   cuts_traffic: true
package rules.loadbalancers
