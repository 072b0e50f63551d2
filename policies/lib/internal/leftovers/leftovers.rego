# What the rules for leftovers share. `lib.internal.owners` decides; the rules only report.
package lib.internal.leftovers

import data.lib.internal.owners

# A finding's advice and actions: those given if the resource is this cluster's to delete, and otherwise why it stays.
fix(owner, advice, actions) := {"advice": $"It stays, because {owners.why_keep(owner)}."} if {
	owners.why_keep(owner)
} else := {"advice": advice, "actions": actions}
