"""cloud_controller.py CONTEXT CLOUD_CONF FLAG...: the DaemonSet and Secret from which the plugin reads the controller's settings.

The controller runs outside the cluster. On real nodes, the DaemonSet's pod only sleeps.
"""
import json
import pathlib
import sys

from common import kubectl

NAME = "openstack-cloud-controller-manager"
context, cloud_conf, *flags = sys.argv[1:]
labels = {"k8s-app": NAME}
metadata = {"name": NAME, "namespace": "kube-system", "labels": labels}
pod = {
    "hostNetwork": True, "terminationGracePeriodSeconds": 0, "tolerations": [{"operator": "Exists"}],
    "nodeSelector": {"node-role.kubernetes.io/control-plane": ""},
    "containers": [{
        "name": NAME, "image": "localhost/busybox:lab",
        "command": [f"/opt/{NAME}", "--cloud-config=/etc/config/cloud.conf", *flags],
        "volumeMounts": [{"name": "program", "mountPath": "/opt"}, {"name": "config", "mountPath": "/etc/config"}],
    }],
    "volumes": [{"name": "program", "configMap": {"name": NAME, "defaultMode": 0o755}},
                {"name": "config", "secret": {"secretName": NAME}}],
}
kubectl(context, "apply", "--server-side", "-f-", manifest={"apiVersion": "v1", "kind": "List", "items": [
    {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"cloud.conf": pathlib.Path(cloud_conf).read_text()}},
    {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {NAME: "#!/bin/sh\nexec sleep infinity\n"}},
    {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": metadata,
     "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}},
]})
# Only a cluster with real nodes has a controller that would write this.
counts = ("desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled", "numberReady", "numberAvailable")
kubectl(context, "patch", "daemonset", NAME, "-n", "kube-system", "--subresource=status", "--type=merge",
        "-p", json.dumps({"status": dict.fromkeys(counts, 1)}))
