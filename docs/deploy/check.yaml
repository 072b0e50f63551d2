# Checks the cluster every 15 minutes. It can change nothing, and can read no Secret. See ../unattended.md.
apiVersion: v1
kind: Namespace
metadata:
  name: kubectl-openstack
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: check
  namespace: kubectl-openstack
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-openstack-check
rules:
  # Its UID identifies the cluster.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
  - apiGroups: [""]
    resources: [events, nodes, persistentvolumeclaims, persistentvolumes, services]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [csinodes, storageclasses, volumeattachments]
    verbs: [list]
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshotcontents]
    verbs: [list]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [list]
  # The cloud controller's and the CNI's settings.
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [antrea-config, calico-config, canal-config, cilium-config, kube-flannel-cfg, ovn-config, ovnkube-config, rke2-canal-config]
    verbs: [list]
  - apiGroups: [crd.projectcalico.org, projectcalico.org]
    resources: [bgpconfigurations, blockaffinities, felixconfigurations, ippools]
    verbs: [list]
  - apiGroups: [cilium.io]
    resources: [ciliumnodes]
    verbs: [list]
  # The cluster's own waivers, and OpenShift's cloud.conf.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kubectl-openstack, cloud-conf]
    verbs: [get]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinedeployments, machines]
    verbs: [list]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [openstackclusters, openstackmachines, openstackmachinetemplates, openstackservers]
    verbs: [list]
  - apiGroups: [openstack.k-orc.cloud]
    resources: [images]
    verbs: [list]
  - apiGroups: [machine.openshift.io]
    resources: [machines]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubectl-openstack-check
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubectl-openstack-check}
subjects:
  - {kind: ServiceAccount, namespace: kubectl-openstack, name: check}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: check
  namespace: kubectl-openstack
spec:
  schedule: "*/15 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A finding fails the Job, and a second run would only find it again.
      backoffLimit: 0
      activeDeadlineSeconds: 600
      template:
        spec:
          serviceAccountName: check
          restartPolicy: Never
          # The pod network, and with it the cluster's DNS, may be what is broken.
          hostNetwork: true
          dnsPolicy: Default
          tolerations:
            - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
            - {key: node.cluster.x-k8s.io/uninitialized, operator: Exists}
            - {key: node.kubernetes.io/network-unavailable, operator: Exists}
            - {key: node.kubernetes.io/not-ready, operator: Exists}
            - {key: node.cilium.io/agent-not-ready, operator: Exists}
            - {key: node-role.kubernetes.io/control-plane, operator: Exists}
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: check
              image: registry.example.com/kubectl-openstack:v1 # yours, built with: make image
              args: [check]
              env:
                - {name: OS_CLIENT_CONFIG_FILE, value: /run/openstack/clouds.yaml}
              volumeMounts:
                - {name: credentials, mountPath: /run/openstack, readOnly: true}
              resources:
                requests: {cpu: 100m, memory: 128Mi}
                limits: {memory: 2Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
          volumes:
            - name: credentials
              secret: {secretName: openstack-check}
