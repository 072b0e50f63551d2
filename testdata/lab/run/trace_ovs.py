"""What trace.py asks of the Open vSwitch agent, where it would otherwise ask OVN."""
import ipaddress
import os
import re
import subprocess
import time

from common import API, wait_for

# No flow of the seed or of a test matches this source.
MARKER = "192.0.2.255"

neutron = API("admin", "network", "/v2.0")


def flows():
    return subprocess.check_output(["ovs-ofctl", "-O", "OpenFlow14", "--no-stats", "--sort", "dump-flows", "br-int"], text=True)


def settle():
    """Waits until the agent has caught up with Neutron's last change.

    Nothing reports that. So a rule is added and removed again, and each change is awaited in the flows.
    """
    group = neutron.find("security-groups", name="beta-nodes")[0]
    rule = neutron.create("security-group-rules", security_group_id=group["id"], project_id=group["project_id"],
                          direction="ingress", remote_ip_prefix=MARKER + "/32")
    try:
        wait_for("the agent to add a rule", lambda: MARKER in flows())
    finally:
        neutron.call("DELETE", "security-group-rules/" + rule["id"])
    wait_for("the agent to remove a rule", lambda: MARKER not in flows())
    before = None
    while before != (before := flows()):
        time.sleep(2)


def switch_ports():
    cidrs = {subnet["id"]: subnet["cidr"] for subnet in neutron.find("subnets")}
    for port in neutron.find("ports"):
        lengths = {fixed["ip_address"]: cidrs[fixed["subnet_id"]].split("/")[1] for fixed in port["fixed_ips"]}
        yield {
            "id": port["id"],
            "name": port["name"] or port["id"],
            "switch": port["network_id"],
            "router": False,
            "mac": port["mac_address"],
            "ips": [ipaddress.ip_interface(f"{address}/{length}") for address, length in lengths.items()],
        }


class Receivers:
    """Reads a trace's datapath actions, since a port without port security gets its packets by NORMAL switching."""

    def __init__(self):
        shown = subprocess.check_output(["ovs-appctl", "-t", os.environ["OVS_RUNDIR"] + "/vswitchd.ctl", "dpif/show"], text=True)
        self.names = {number: name for name, number in re.findall(r"^ +(\S+) \d+/(\d+):", shown, re.MULTILINE)}

    def of(self, trace):
        actions = re.findall(r"^Datapath actions: (.*)$", trace, re.MULTILINE)[-1]
        outputs = re.sub(r"\w+\((?:[^()]|\([^()]*\))*\)", "", actions).split(",")
        return [self.names[number] for number in outputs if number in self.names]
