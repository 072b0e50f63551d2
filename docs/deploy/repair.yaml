# Runs the safe repairs every hour. It needs check.yaml, and can read no Secret either. See ../unattended.md.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: repair
  namespace: kubectl-openstack
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubectl-openstack-repair-reads
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubectl-openstack-check}
subjects:
  - {kind: ServiceAccount, namespace: kubectl-openstack, name: repair}
---
# Only --allow disruptive edits Kubernetes objects. Without that flag, leave out this role and its binding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-openstack-repair
rules:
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubectl-openstack-repair
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubectl-openstack-repair}
subjects:
  - {kind: ServiceAccount, namespace: kubectl-openstack, name: repair}
---
# The journals, which undo needs.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: journals
  namespace: kubectl-openstack
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: repair
  namespace: kubectl-openstack
spec:
  schedule: "7 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 1800
      template:
        spec:
          serviceAccountName: repair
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
            fsGroup: 65532 # on OpenShift, delete this line
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: repair
              image: registry.example.com/kubectl-openstack:v1 # yours, built with: make image
              args: [reconcile, --apply]
              env:
                - {name: OS_CLIENT_CONFIG_FILE, value: /run/openstack/clouds.yaml}
                - {name: XDG_STATE_HOME, value: /run/state}
              volumeMounts:
                - {name: credentials, mountPath: /run/openstack, readOnly: true}
                - {name: journals, mountPath: /run/state}
              resources:
                requests: {cpu: 100m, memory: 128Mi}
                limits: {memory: 2Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
          volumes:
            - name: credentials
              secret: {secretName: openstack-repair}
            - name: journals
              persistentVolumeClaim: {claimName: journals}
