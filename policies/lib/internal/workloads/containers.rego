package lib.internal.workloads

# The containers of every DaemonSet and Deployment.
containers := [container | some [_, workload] in _all; some container in workload.spec.template.spec.containers]
