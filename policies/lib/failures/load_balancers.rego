# What Octavia and the cloud controller's Service code refuse.
package lib.failures

_load_balancers := [
	{
		"name": "load-balancer-hidden", "class": "credentials", "found": "LoadBalancer",
		"signature": `failed to get load balancer ([0-9a-f-]{36}): .*(?:but got 404 instead|Resource not found)`,
		"cause": "The controller cannot see a load balancer that exists, so it looks in another project or region",
		"fix": "Give the controller credentials for this project and region again. Do not delete the object.",
	},
	{
		"name": "octavia-quota", "class": "quota",
		"signature": `Quota has been met for resources`,
		"cause": "A quota of Octavia had no room",
		"fix": "Delete what you do not need, or ask an administrator to raise the quota in the message.",
	},
	{
		"name": "provider-missing", "class": "reference",
		"signature": `Provider '[^']*' (is not enabled|was not found)`,
		"cause": "Octavia does not have that provider",
		"fix": "Set lb-provider in cloud.conf to one that it has.",
		"command": ["openstack", "loadbalancer", "provider", "list"],
	},
	{
		"name": "ovn-algorithm", "class": "unsupported",
		"signature": `OVN provider does not support \S+ algorithm`,
		"cause": "The ovn provider lacks that balancing method",
		"fix": "Set lb-method=SOURCE_IP_PORT in cloud.conf.",
	},
	{
		"name": "provider-lacks-feature", "class": "unsupported",
		"signature": `Provider '[^']*' does not support a requested (option|action)`,
		"cause": "The Octavia provider lacks the feature in the message",
		"fix": "Remove the annotation or setting that asks for the feature, or use the amphora provider.",
	},
	{
		"name": "load-balancer-flavor", "class": "reference",
		"signature": `Flavor '[^']*' is not compatible with provider|Invalid flavor_id|The selected flavor is not allowed`,
		"cause": "Octavia cannot use that flavor with this provider",
		"fix": "Correct flavor-id, in the Service's annotation or in cloud.conf.",
		"command": ["openstack", "loadbalancer", "flavor", "list"],
	},
	{
		"name": "load-balancer-zone", "class": "reference",
		"signature": `Invalid availability zone\.|selected availability_zone is not allowed`,
		"cause": "Octavia has no such availability zone",
		"fix": "Correct availability-zone, in the Service's annotation or in cloud.conf.",
		"command": ["openstack", "loadbalancer", "availabilityzone", "list"],
	},
	{
		"name": "load-balancer-failed", "class": "service",
		"signature": `loadbalancer \S+ (has gone into|is in) ERROR state`,
		"cause": "Octavia failed to build or change the load balancer",
		"fix": "Give the cloud's operator the ID in the message. Only Octavia's log has the reason.",
	},
	{
		"name": "tls-container", "class": "reference",
		"signature": `Could not retrieve certificate|failed to get tls (container|secret)|invalid tlsContainerRef`,
		"cause": "The TLS certificate in Barbican is missing or cannot be read",
		"fix": "Correct default-tls-container-ref, and let the controller's user read that secret.",
	},
	{
		"name": "no-barbican", "class": "unsupported",
		"signature": `keymanager client is not`,
		"cause": "The controller finds no Barbican, which TLS termination needs",
		"fix": "Remove default-tls-container-ref, and end TLS in the cluster.",
	},
	{
		"name": "floating-ip-taken", "class": "conflict",
		"signature": `floating IP \S+ is not available`,
		"cause": "Another port has the floating IP",
		"fix": "Remove spec.loadBalancerIP, or name a free floating IP.",
	},
	{
		"name": "floating-subnet", "class": "reference",
		"signature": `no subnet matching \S+ found for network|floating IP subnet \S+ doesn't belong to the network`,
		"cause": "The floating network has no such subnet",
		"fix": "Correct floating-subnet, floating-subnet-id or floating-subnet-tags.",
	},
	{
		"name": "listener-port-taken", "class": "conflict",
		"signature": `the listener port \d+ already exists|Another Listener on this Load Balancer is already using`,
		"cause": "Another listener of the load balancer has that port",
		"fix": "Use another port, or give the Service a load balancer of its own.",
	},
	{
		"name": "source-ranges", "class": "configuration",
		"signature": `is not valid\. Expecting a (comma-separated list of source|list of) IP ranges`,
		"cause": "A source range of the Service is no CIDR",
		"fix": "Write each range with its prefix length, such as 192.0.2.7/32.",
	},
	{
		"name": "provider-id-form", "class": "configuration",
		"signature": `ProviderID \S+ didn't match (expected format|supported region)`,
		"cause": "A Node's providerID is empty, or is not of the controller's cloud and region",
		"fix": "Let the cloud controller initialize that Node, or name the Service's subnet with subnet-id.",
	},
]
