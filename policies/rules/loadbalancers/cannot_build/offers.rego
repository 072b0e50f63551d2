# The flavor and the availability zone that a Service asks for. With the ovn provider, the controller sends neither.
package rules.loadbalancers.cannot_build

import data.lib.internal.spelling
import data.lib.requests
import data.lib.sources
import data.lib.suggest

_faults contains _fault(key, name, "The Service asks for a flavor or zone that Octavia does not offer", message, advice) if {
	some key, service in _unbuilt
	not _is_on_ovn(key)
	some name, kind in _offers
	wanted := requests.setting(service, name)
	not kind.by_id[wanted.value].enabled
	message := $"{wanted.origin} names the {kind.noun} {wanted.value}, which {_why_not_offered(wanted.value, kind.by_id)}"
	advice := suggest.command($"Correct {name}:", ["openstack", "loadbalancer", replace(kind.noun, " ", ""), "list"])
}

_is_on_ovn(key) if requests.provider(key) == "ovn"

# METADATA
# scope: document
# custom:
#   optional: [openstack.octavia_flavors, openstack.octavia_zones]
_offers["flavor-id"] := {"noun": "flavor", "by_id": {each.id: each | some each in input.openstack.octavia_flavors}} if {
	sources.complete("openstack.octavia_flavors")
}

_offers["availability-zone"] := {"noun": "availability zone", "by_id": {each.id: each | some each in input.openstack.octavia_zones}} if {
	sources.complete("openstack.octavia_zones")
}

_why_not_offered(id, by_id) := "is disabled" if {
	by_id[id]
} else := $"Octavia does not have{spelling.meant(id, by_id)}"
