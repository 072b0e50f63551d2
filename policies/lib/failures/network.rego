# What Neutron refuses.
package lib.failures

_network := [
	{
		"name": "network-hidden", "class": "credentials", "found": "Network",
		"signature": `Network ([0-9a-f-]{36}) could not be found`,
		"cause": "The controller cannot see a network that exists, so it looks in another project or region",
		"fix": "Give the controller credentials for this project and region again. Do not delete the object.",
	},
	{
		"name": "subnet-hidden", "class": "credentials", "found": "Subnet",
		"signature": `Subnet ([0-9a-f-]{36}) (?:could not be found|not found)`,
		"cause": "The controller cannot see a subnet that exists, so it looks in another project or region",
		"fix": "Give the controller credentials for this project and region again. Do not delete the object.",
	},
	{
		"name": "network", "class": "reference",
		"signature": `Network \S+ (could not be found|not found)`,
		"cause": "The controller sees no network with that ID",
		"fix": "Correct the ID. A name does not do in its place.",
		"command": ["openstack", "network", "list"],
	},
	{
		"name": "subnet", "class": "reference",
		"signature": `Subnet \S+ (could not be found|not found)|failed to find subnet`,
		"cause": "The controller finds no such subnet",
		"fix": "Correct the ID or the filter.",
		"command": ["openstack", "subnet", "list"],
	},
	{
		"name": "security-group", "class": "reference",
		"signature": `Security group \S+ does not exist|security group \d+ not found`,
		"cause": "The controller sees no such security group",
		"fix": "Make the group, or correct the reference to it.",
		"command": ["openstack", "security", "group", "list"],
	},
	{
		"name": "security-group-ambiguous", "class": "reference",
		"signature": `more than one security group found named`,
		"cause": "Several security groups have the name that the controller uses",
		"fix": "Rename or delete the group that no port has.",
		"command": ["openstack", "security", "group", "list"],
	},
	{
		"name": "external-network", "class": "reference",
		"signature": `external network not found|failed to get external network`,
		"cause": "Not exactly one external network matches",
		"fix": "Name the external network by its ID.",
		"command": ["openstack", "network", "list", "--external"],
	},
	{
		"name": "network-quota", "class": "quota",
		"signature": `Quota exceeded for resources|Maximum number of ports exceeded`,
		"cause": "A quota had no room",
		"fix": "Delete what you do not need, or ask an administrator to raise the quota in the message.",
	},
	{
		"name": "no-public-address", "class": "capacity",
		"signature": `Unable to find any IP address on external network|no free subnet matching`,
		"cause": "The external network has no free address",
		"fix": "Release unused floating IPs, or ask the cloud's operator for more addresses.",
	},
	{
		"name": "no-free-address", "class": "capacity",
		"signature": `No more IP addresses available on network`,
		"cause": "The network in the message has no free address",
		"fix": "Delete unused ports or floating IPs on it, or widen the allocation pool of its subnet.",
	},
	{
		"name": "address-taken", "class": "conflict",
		"signature": `IP address \S+ (already allocated in subnet|is in use)`,
		"cause": "Another port has the fixed IP",
		"fix": "Choose another address. A template with a fixed IP can make only one machine.",
	},
	{
		"name": "address-outside-subnet", "class": "configuration",
		"signature": `is not a valid IP for (any of the subnets|the specified subnet)`,
		"cause": "The address is outside the subnet",
		"fix": "Choose an address in the subnet's range.",
	},
	{
		"name": "no-router", "class": "configuration",
		"signature": `External network \S+ is not reachable from subnet`,
		"cause": "No router joins the subnet to the external network",
		"fix": "If the subnet is the right one, it needs a router with a gateway on that external network.",
	},
	{
		"name": "port-security-off", "class": "configuration",
		"signature": `(?i)port security must be enabled|security groups cannot be set when port security is disabled`,
		"cause": "A port without port security cannot have security groups or address pairs",
		"fix": "Switch port security on, or ask for no groups and pairs on that port.",
	},
	{
		"name": "too-many-pairs", "class": "quota",
		"signature": `number of allowed address pair exceeds the maximum`,
		"cause": "The port has as many address pairs as Neutron allows",
		"fix": "Use one wider pair, or ask the cloud's operator to raise max_allowed_address_pair.",
	},
	{
		"name": "too-many-routes", "class": "quota",
		"signature": `number of routes exceeds the maximum`,
		"cause": "The router has as many routes as Neutron allows",
		"fix": "Ask the cloud's operator to raise max_routes, or use an overlay network.",
	},
	{
		"name": "interface-in-use", "class": "conflict",
		"signature": `cannot be deleted, as it is required by one or more (routes|floating IPs)`,
		"cause": "Routes or floating IPs still need the router's interface",
		"fix": "Remove the pod routes, and the load balancers of the cluster's Services. The controller then tries again.",
	},
	{
		"name": "no-trunks", "class": "unsupported",
		"signature": `there is no trunk support`,
		"cause": "The cloud has no trunk ports",
		"fix": "Set trunk to false in a new machine template.",
	},
]
