package lib.reach

import data.lib.settings

# METADATA
# description: |
#   Neutron's firewall as {value, origin}. A project member is never told, so OVS is usually unknown.
#   The value is "ovn" or "ovs". The user may also name the driver of OVS: "openvswitch" or "iptables_hybrid".
firewall := given if {
	given := settings.cluster.firewall
} else := {"value": "ovn", "origin": "OVN's metadata port"} if {
	some port in input.openstack.ports
	port.device_owner in {"network:distributed", "network:dhcp"}
	startswith(port.device_id, "ovnmeta-")
} else := {"value": {"ovn": "ovn", "openvswitch": "ovs"}[min(drivers)], "origin": "the ports' binding"} if {
	drivers := {name | some port in input.openstack.ports; some name in port["binding:vif_details"].bound_drivers} - {"sriovnicswitch"}
	count(drivers) == 1
}

# METADATA
# description: The firewall checks only the MAC address of a packet that a port receives. The port still needs a pair to reply.
receives_any_address if "receives-any-address" in _sure_traits

# A trait is one way in which a firewall driver lets more through than the API promises.
_traits := {
	"ovn": set(),
	"ovn before 2025.1": {"ignores-address-groups"},
	"openvswitch": {"pairs-in-remote-groups", "masks-pairs", "receives-any-address", "tracks-stateless-groups"},
	"iptables_hybrid": {"pairs-in-remote-groups", "masks-pairs", "receives-any-address", "protocol-0-is-any"},
}

# The drivers that this cloud may have.
default _drivers := {"ovn before 2025.1", "ovn", "openvswitch", "iptables_hybrid"}

_drivers := _ovn_drivers if {
	firewall.value == "ovn"
} else := _ovs_drivers if {
	firewall.value == "ovs"
} else := {firewall.value}

default _ovn_drivers := {"ovn", "ovn before 2025.1"}

_ovn_drivers := {"ovn"} if {
	_enforces_address_groups
}

# OVN lists this extension from Neutron 26 (2025.1), the release from which it also enforces address groups.
_enforces_address_groups if {
	some extension in input.openstack.network_extensions
	extension.alias == "empty-string-filtering"
}

# The fix was also backported, which nothing shows, so the user can say it. This is a parameter of connectivity/open-to-world.
_enforces_address_groups if data.user.params.connectivity.open_to_world.address_groups_enforced == true

default _ovs_drivers := {"openvswitch", "iptables_hybrid"}

_ovs_drivers := shown if {
	shown := {{true: "iptables_hybrid", false: "openvswitch"}[port["binding:vif_details"].ovs_hybrid_plug] |
		some port in input.openstack.ports
		startswith(port.device_owner, "compute:")
	}
	shown != set()
}

# What is not known about the firewall gives two bounds: the traits that it surely has, and those that it may have.
_sure_traits := intersection({_traits[driver] | some driver in _drivers})

_possible_traits := (union({_traits[driver] | some driver in _drivers}) | {"unread-address-groups-hold-all"}) - _not_assumed

# Where nothing at all is known of the firewall, a stateless group is taken to be what the API says that it is.
_not_assumed := {"tracks-stateless-groups" | not firewall}
