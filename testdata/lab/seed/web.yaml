# LAB_NODES=real: a pod on each node that answers HTTP on two ports.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web, namespace: default}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: web
        image: localhost/busybox:lab
        command: [sh, -c, "hostname >/tmp/index.html; httpd -p 9090 -h /tmp; exec httpd -f -p 8080 -h /tmp"]
