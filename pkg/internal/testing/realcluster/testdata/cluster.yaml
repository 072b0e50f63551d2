# Cluster tenants/prod. It has no control-plane or bootstrap provider: beta's API server stands for the one that its Machines would run.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: prod}
spec:
  clusterNetwork: {pods: {cidrBlocks: [192.168.0.0/16]}}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackCluster, name: prod}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackCluster
metadata: {name: prod}
spec:
  identityRef: {name: cloud-config, cloudName: lab}
  externalNetwork: {filter: {name: public}}
  managedSubnets: [{cidr: 10.6.0.0/24}]
  apiServerLoadBalancer: {enabled: true}
  managedSecurityGroups:
    allowAllInClusterTraffic: true
    allNodesSecurityGroupRules:
    - {name: pods, direction: ingress, etherType: IPv4, remoteIPPrefix: 192.168.0.0/16}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: prod-control-plane
  labels: {cluster.x-k8s.io/cluster-name: prod, cluster.x-k8s.io/control-plane: ""}
spec:
  clusterName: prod
  version: v1.34.3
  bootstrap: {dataSecretName: bootstrap}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackMachine, name: prod-control-plane}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackMachine
metadata: {name: prod-control-plane}
spec: {flavor: small, image: {filter: {name: node}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: prod-workers}
spec:
  clusterName: prod
  replicas: 2
  selector: {matchLabels: {pool: workers}}
  template:
    metadata: {labels: {pool: workers}}
    spec:
      clusterName: prod
      version: v1.34.3
      bootstrap: {dataSecretName: bootstrap}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackMachineTemplate, name: prod-workers}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: OpenStackMachineTemplate
metadata: {name: prod-workers}
spec:
  template:
    spec: {flavor: small, image: {filter: {name: node}}}
