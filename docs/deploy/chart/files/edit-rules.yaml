# What a disruptive repair edits. A test keeps this list the same as the role in repair.yaml.
# A Node's providerID, and a Service's annotations.
- apiGroups: [""]
  resources: [nodes, services]
  verbs: [get, patch]
# A Machine's addresses.
- apiGroups: [cluster.x-k8s.io, machine.openshift.io, infrastructure.cluster.x-k8s.io]
  resources: [machines, openstackmachines]
  verbs: [get]
- apiGroups: [cluster.x-k8s.io, machine.openshift.io, infrastructure.cluster.x-k8s.io]
  resources: [machines/status, openstackmachines/status]
  verbs: [patch]
