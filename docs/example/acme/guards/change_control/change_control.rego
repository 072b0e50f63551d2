# METADATA
# title: Protected resources and change freezes
package guards.change_control

import data.lib.lifecycle

vetoes contains {"action": action.id, "reason": $"{action.target.name} is tagged {data.acme.protected_tag}"} if {
	some action in input.plan.actions
	data.acme.protected_tag in action.resource.tags
}

vetoes contains {"action": action.id, "reason": $"nothing changes during {freeze.name}"} if {
	some freeze in data.acme.freezes
	lifecycle.now_ns >= lifecycle.time_ns(freeze.from)
	lifecycle.now_ns < lifecycle.time_ns(freeze.until)
	some action in input.plan.actions
}
