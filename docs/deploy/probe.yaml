# A namespace for the pods of `probe`, and the right to run them there. The user also needs what check.yaml reads. See ../probe.md.
apiVersion: v1
kind: Namespace
metadata:
  name: kubectl-openstack-probe
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: probe
  namespace: kubectl-openstack-probe
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, list, delete]
