image:
  # Build the image with `make image`, and push it to your registry.
  repository: registry.example.com/kubectl-openstack
  # The default is the chart's appVersion.
  tag: ""
  pullSecrets: []

# The Secret that holds clouds.yaml, with one cloud in it. A fleet uses the credentials of each cluster instead.
credentialsSecret: openstack-watch

interval: 1m
# Further flags of watch, such as --cluster-name=prod or --grace=30m.
extraArgs: []

# With several replicas, all check and one repairs. In a fleet, the replicas share the clusters.
replicas: 1

# The config file, and your own policies as FILE: TEXT. A change is used without a restart.
config: {}
policies: {}

repair:
  enabled: false
  # Gates, as for --allow. Only "disruptive" gives the pod the right to edit Nodes, Services and Machines.
  allow: []
  # Deletions need this, such as 24h.
  quarantine: ""
  leaseNamespace: kube-system

# Any of: events, reports.
publish: [events]

fleet:
  # Globs over the Clusters of this management cluster, as NAMESPACE/NAME, such as ["prod/*"].
  capiClusters: []
  # The pod may read the Secrets in these namespaces. They hold the clusters' kubeconfigs and OpenStack credentials.
  secretNamespaces: []

# The journals and the history of snapshots. Without a volume they last as long as the pod.
persistence:
  enabled: false
  size: 2Gi
  storageClassName: ""

# The pod network may be what is broken. On the host's network, the report can be read at each node's own address.
hostNetwork: false
port: 9809

# The first two need the Prometheus Operator, and the dashboard needs Grafana's sidecar.
serviceMonitor:
  enabled: false
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

rbac:
  # Rules for the kinds that your config adds under `collect`.
  extraRules: []

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 2Gi}
nodeSelector: {}
# Keep running on a node that has the very problem that is to be found.
tolerations:
  - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists, effect: NoSchedule}
  - {key: node.kubernetes.io/network-unavailable, operator: Exists, effect: NoSchedule}
