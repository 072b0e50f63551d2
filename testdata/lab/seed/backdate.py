"""Makes the clusters and their cloud at least a day old, so that no result depends on how long the lab has run.

The plugin treats whatever is younger than its grace period as still being built.
No API lets a client set a time of creation, so this writes to the databases.
"""
import base64
import datetime
import json
import os
import subprocess

import pymysql

from common import DATA

AGE = datetime.timedelta(days=1)
TABLES = {
    "neutron": ("standardattributes",),
    "nova": ("instances",),
    "nova_cell0": ("instances",),
    "octavia": ("load_balancer", "listener", "pool", "member", "health_monitor"),
    "cinder": ("volumes", "snapshots"),
}
KUBERNETES_TIME = "%Y-%m-%dT%H:%M:%SZ"


def backdate_openstack():
    socket = str(DATA.parent / "run" / "mysql.sock")
    with pymysql.connect(unix_socket=socket, user="root", autocommit=True) as database:
        cursor = database.cursor()
        for table in (f"{service}.{table}" for service, tables in TABLES.items() for table in tables):
            # LAB_BACKEND=ovs has no Octavia or Cinder.
            if not cursor.execute("SELECT 1 FROM information_schema.tables WHERE CONCAT(table_schema, '.', table_name) = %s", table):
                continue
            cursor.execute(
                f"UPDATE {table} SET created_at = created_at - INTERVAL %(age)s SECOND,"
                " updated_at = updated_at - INTERVAL %(age)s SECOND"
                " WHERE created_at > UTC_TIMESTAMP() - INTERVAL %(age)s SECOND", {"age": AGE.total_seconds()})


def etcdctl(*args, value=None):
    return subprocess.run(["etcdctl", "--endpoints", os.environ["LAB_ETCD"], *args],
                          check=True, input=value, text=True, stdout=subprocess.PIPE).stdout


def backdate_kubernetes(prefix):
    for entry in json.loads(etcdctl("get", "--prefix", prefix, "--write-out", "json"))["kvs"]:
        stored = json.loads(base64.b64decode(entry["value"]))
        created = datetime.datetime.fromisoformat(stored["metadata"]["creationTimestamp"])
        if created > datetime.datetime.now(datetime.UTC) - AGE:
            stored["metadata"]["creationTimestamp"] = (created - AGE).strftime(KUBERNETES_TIME)
            etcdctl("put", base64.b64decode(entry["key"]).decode(), value=json.dumps(stored))


backdate_openstack()
for cluster in ("alpha", "beta"):
    # The age of a cluster is that of its kube-system namespace. In etcd, Nodes are called minions.
    for kind in ("namespaces", "minions"):
        backdate_kubernetes(f"/{cluster}/{kind}/")
