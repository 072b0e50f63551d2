package lib.reach

import data.lib.settings

# Neutron's firewall as {value, origin}. A project member is never told, so OVS is usually unknown.
firewall := given if {
	given := settings.cluster.firewall
} else := {"value": "ovn", "origin": "OVN's metadata port"} if {
	some port in input.openstack.ports
	port.device_owner in {"network:distributed", "network:dhcp"}
	startswith(port.device_id, "ovnmeta-")
} else := {"value": {"ovn": "ovn", "openvswitch": "ovs"}[min(drivers)], "origin": "the ports' binding"} if {
	drivers := {name | some port in input.openstack.ports; some name in port["binding:vif_details"].bound_drivers}
	count(drivers) == 1
}
