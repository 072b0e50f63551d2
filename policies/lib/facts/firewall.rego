package lib.facts

import data.lib.settings

# METADATA
# description: Neutron's firewall, "ovn" or "ovs". A project member is never told, so OVS is usually unknown.
firewall := settings.cluster.firewall if {
	settings.cluster.firewall
} else := {"value": "ovn", "origin": "OVN's metadata port"} if {
	some port in input.openstack.ports
	port.device_owner in {"network:distributed", "network:dhcp"}
	startswith(port.device_id, "ovnmeta-")
} else := {"value": {"ovn": "ovn", "openvswitch": "ovs"}[driver], "origin": "the ports' binding"} if {
	drivers := {name | some port in input.openstack.ports; some name in port["binding:vif_details"].bound_drivers}
	count(drivers) == 1
	some driver in drivers
}
