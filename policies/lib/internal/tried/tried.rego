# The flows of `lib.flows`, each with its "failures" as `reach.failures` gives them. Several rules need those, and they are costly.
package lib.internal.tried

import data.lib.flows
import data.lib.reach

pod := [_tried(flow) | some flow in flows.pod]

node := [_tried(flow) | some flow in flows.node]

cni_own := [_tried(flow) | some flow in flows.cni_own]

_tried(flow) := object.union(flow, {"failures": reach.failures(flow.port_ids, flow.need)})
