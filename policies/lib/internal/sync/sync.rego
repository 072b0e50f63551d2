# Asking the cloud controller to sync a Service, where that can help.
package lib.internal.sync

import data.lib.internal.workloads
import data.lib.loadbalancers
import data.lib.ownership
import data.lib.services

# The advice, actions and causes of a finding that a sync repairs.
fix(key) := {
	"advice": "See loadbalancers/contested first: a sync would only take the load balancer back from the other cluster.",
} if {
	ownership.verdict[loadbalancers.of_service[key]] == "contested"
} else := {
	"advice": "Have the cloud controller sync the Service. If that changes nothing, read the Service's Events.",
	"actions": [{"verb": "service.request-sync", "target": services.ref(key)}],
	"caused_by": obstacles(key),
}

# The links to the findings that show why the cloud controller cannot sync a Service.
obstacles(key) := array.concat(
	[{"rule": $"loadbalancers/{name}", "subject": services.ref(key)} | some name in ["cannot-build", "sync-failing"]],
	workloads.links({"cloud controller"}),
)
