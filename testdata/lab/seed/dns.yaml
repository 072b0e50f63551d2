# LAB_NODES=real: cluster DNS, in a pod on the pod network. It answers for the cluster's own names only.
apiVersion: v1
kind: ServiceAccount
metadata: {name: coredns, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lab-coredns}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: coredns, namespace: kube-system}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    .:53 {
      errors
      ready
      kubernetes cluster.local in-addr.arpa ip6.arpa
    }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: kube-dns}}
  template:
    metadata: {labels: {k8s-app: kube-dns}}
    spec:
      nodeSelector: {kubernetes.io/hostname: alpha-1}
      tolerations: [{operator: Exists}]
      serviceAccountName: coredns
      dnsPolicy: Default
      containers:
      # There is no registry, so the program and its C library come from the host.
      - name: coredns
        image: localhost/busybox:lab
        command: [/dns/bin/coredns, -conf, /etc/coredns/Corefile]
        readinessProbe: {httpGet: {path: /ready, port: 8181}, periodSeconds: 2, timeoutSeconds: 10, failureThreshold: 10}
        volumeMounts:
        - {name: config, mountPath: /etc/coredns}
        - {name: program, mountPath: /dns, readOnly: true}
        - {name: libraries, mountPath: /lib, readOnly: true}
        - {name: loader, mountPath: /lib64, readOnly: true}
      volumes:
      - {name: config, configMap: {name: coredns}}
      - {name: program, hostPath: {path: /lab/tools/dns}}
      - {name: libraries, hostPath: {path: /usr/lib}}
      - {name: loader, hostPath: {path: /usr/lib64}}
---
apiVersion: v1
kind: Service
metadata: {name: kube-dns, namespace: kube-system, labels: {k8s-app: kube-dns}}
spec:
  clusterIP: 10.96.0.10
  selector: {k8s-app: kube-dns}
  ports: [{name: dns, port: 53, protocol: UDP}, {name: dns-tcp, port: 53}]
