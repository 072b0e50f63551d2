"""Stands in for the hypervisor: gives each bound port a dummy interface on br-int, for the agent to find."""
import os
import subprocess
import time

QUERY = "SELECT id, mac_address FROM neutron.ports JOIN neutron.ml2_port_bindings ON id = port_id WHERE vif_type = 'ovs'"

while True:
    time.sleep(2)
    rows = subprocess.run(["mariadb", "--no-defaults", f"--socket={os.environ['LAB_DIR']}/run/mysql.sock", "-Ne", QUERY],
                          capture_output=True, text=True)
    if rows.returncode:
        continue
    wanted = dict(row.split() for row in rows.stdout.splitlines())
    present = set(subprocess.check_output(["ovs-vsctl", "list-ports", "br-int"], text=True).split()) - {"int-br-ex"}
    for name in present - set(wanted):
        subprocess.run(["ovs-vsctl", "del-port", name], check=True)
    for name in set(wanted) - present:
        subprocess.run(["ovs-vsctl", "add-port", "br-int", name, "--", "set", "Interface", name, "type=dummy",
                        f"external_ids:iface-id={name}", f'external_ids:attached-mac="{wanted[name]}"'], check=True)
