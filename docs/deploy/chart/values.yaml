image:
  # Build the image with `make image`, and push it to your registry.
  repository: registry.example.com/kubectl-openstack
  # The default is the chart's appVersion.
  tag: ""
  pullSecrets: []

# What alerts call the cluster. Give the name of its kubeconfig context, because the alerts' commands use the name as --context.
clusterName: ""

# The Secret that holds clouds.yaml. A Cluster API fleet uses the credentials of each cluster instead.
credentialsSecret: openstack-watch

interval: 1m
# Further flags of watch, such as --cluster-name=prod or --grace=30m.
extraArgs: []
# Further variables and volumes, such as HTTPS_PROXY, or DOCKER_CONFIG and a Secret with the login of a registry.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# With several replicas, all check and one repairs. In a fleet, the replicas share the clusters.
replicas: 1

# The config file, and your own policies as FILE: TEXT. A change is used without a restart.
# The waivers and "fix: false" are also written to the ConfigMap kube-system/kubectl-openstack, where every other run obeys them.
config: {}
policies: {}
# A PEM public key. Every policy must then be a bundle under config.policies that this key verifies.
signingKey: ""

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
  # Or a Secret that holds a kubeconfig under the key "config", and globs over its contexts.
  kubeconfigSecret: ""
  contexts: ["*"]

# The journals and the history of snapshots. Without a volume they last as long as the pod.
persistence:
  enabled: false
  size: 2Gi
  storageClassName: ""

# The pod network may be what is broken, so null means true, unless the pod watches a fleet of other clusters.
hostNetwork: null
port: 9809
# Serves the HTML and JSON reports beside the metrics. There is no login, so anyone who reaches the port can read them.
serveReports: false

# On OpenShift, set fsGroup to null. OpenShift then chooses the user and the group.
podSecurityContext:
  runAsNonRoot: true
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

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
  # Namespaces in which the controllers' pods and logs may be read, such as [kube-system]. That opens every pod's log there.
  logNamespaces: []

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 2Gi}
nodeSelector: {}
# Run on a node that has the very problem that is to be found, but not on one whose kubelet does not answer.
tolerations:
  - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
  - {key: node.cluster.x-k8s.io/uninitialized, operator: Exists}
  - {key: node.kubernetes.io/network-unavailable, operator: Exists}
  - {key: node.kubernetes.io/not-ready, operator: Exists}
  - {key: node.cilium.io/agent-not-ready, operator: Exists}
  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
