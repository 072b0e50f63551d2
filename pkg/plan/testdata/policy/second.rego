# METADATA
# title: Scripted findings
# custom:
#   severity: error
#   requires: [openstack.ports]
package rules.scripted.second

findings contains finding if some finding in data.script.scripted("second")
