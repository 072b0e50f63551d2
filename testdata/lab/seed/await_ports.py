"""Waits until Neutron lists ports. With the OVS agent, it answers 500 for a few seconds after it starts."""
from common import API, wait_for

neutron = API("admin", "network", "/v2.0")


def lists_ports():
    try:
        neutron.find("ports")
    except (Exception, SystemExit):
        return False
    return True


wait_for("Neutron to list ports", lists_ports)
