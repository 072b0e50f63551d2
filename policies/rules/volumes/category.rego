# METADATA
# scope: subpackages
# title: Cinder volumes
# custom:
#   shown_in: [volumes]
package rules.volumes
