"""cloud_conf.py [ROUTER]: prints the cloud.conf of the CSI driver or, with a router, of the cloud controller."""
import sys

from common import API

print("""[Global]
auth-url = http://127.0.0.1:5000/v3
username = lab
password = lab-password
tenant-name = lab
domain-name = Default
region = RegionOne

[Metadata]
search-order = configDrive
""")

for name in sys.argv[1:]:
    neutron = API("lab", "network", "/v2.0")
    routers = neutron.find("routers", name=name)
    if len(routers) != 1:
        raise SystemExit(f"lab: {len(routers)} routers are named {name}")
    print(f"""[Route]
router-id = {routers[0]["id"]}

[LoadBalancer]
floating-network-id = {routers[0]["external_gateway_info"]["network_id"]}
lb-provider = ovn
lb-method = SOURCE_IP_PORT
manage-security-groups = true""")
