"""cluster_api.py DIRECTORY MANAGER=PORT...: the managers' kinds and webhooks, with loopback addresses in place of Services."""
import base64
import pathlib
import sys

import yaml

from common import DATA, kubectl

KINDS = ("CustomResourceDefinition", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
AUTHORITY = base64.b64encode((DATA / "kube" / "tls.crt").read_bytes()).decode()


def read(name):
    with (pathlib.Path(sys.argv[1]) / f"{name}.yaml").open() as file:
        return [item for item in yaml.load_all(file, yaml.CSafeLoader) if item["kind"] in KINDS]


def webhooks(item):
    conversion = item.get("spec", {}).get("conversion", {})
    return item.get("webhooks", []) + ([conversion["webhook"]] if "webhook" in conversion else [])


items = read("orc")
for manager, port in (argument.split("=") for argument in sys.argv[2:]):
    for item in read(manager):
        for webhook in webhooks(item):
            path = webhook["clientConfig"]["service"]["path"]
            webhook["clientConfig"] = {"url": f"https://127.0.0.1:{port}{path}", "caBundle": AUTHORITY}
        for webhook in item.get("webhooks", []):
            webhook["timeoutSeconds"] = 30
        items.append(item)
kubectl("alpha", "apply", "--server-side", "-f-", manifest={"apiVersion": "v1", "kind": "List", "items": items})
kubectl("alpha", "wait", "--for=condition=Established", "--timeout=300s", "crd", "--all")
