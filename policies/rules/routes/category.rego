# METADATA
# scope: subpackages
# title: Routes and allowed address pairs
# custom:
#   shown_in: [nodes, routers]
#   cuts_traffic: true
package rules.routes
