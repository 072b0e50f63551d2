package shapes

import "encoding/json"

// NeutronResource is what every Neutron object has.
type NeutronResource struct {
	ID             string   `json:"id"`
	Name           string   `json:"name"`
	Description    string   `json:"description" schema:"nullable"`
	ProjectID      string   `json:"project_id"`
	TenantID       string   `json:"tenant_id"`
	Tags           []string `json:"tags"`
	CreatedAt      string   `json:"created_at"`
	UpdatedAt      string   `json:"updated_at"`
	RevisionNumber int      `json:"revision_number"`
}

// Port is a Neutron port.
type Port struct {
	NeutronResource
	NetworkID           string          `json:"network_id"`
	MACAddress          string          `json:"mac_address"`
	AdminStateUp        bool            `json:"admin_state_up"`
	Status              string          `json:"status"`
	DeviceID            string          `json:"device_id"`
	DeviceOwner         string          `json:"device_owner"`
	FixedIPs            []FixedIP       `json:"fixed_ips"`
	AllowedAddressPairs []AddressPair   `json:"allowed_address_pairs"`
	SecurityGroups      []string        `json:"security_groups"`
	PortSecurityEnabled *bool           `json:"port_security_enabled"`
	TrunkDetails        *TrunkDetails   `json:"trunk_details"`
	ExtraDHCPOpts       json.RawMessage `json:"extra_dhcp_opts"`
	BindingVNICType     string          `json:"binding:vnic_type"`
	BindingHostID       *string         `json:"binding:host_id"`
	BindingVIFType      *string         `json:"binding:vif_type"`
	BindingVIFDetails   json.RawMessage `json:"binding:vif_details"`
	BindingProfile      json.RawMessage `json:"binding:profile"`
	DNSName             *string         `json:"dns_name"`
	DNSDomain           *string         `json:"dns_domain"`
	DNSAssignment       json.RawMessage `json:"dns_assignment"`
	QoSPolicyID         *string         `json:"qos_policy_id"`
	IPAllocation        *string         `json:"ip_allocation"`
	PVLANType           *string         `json:"pvlan_type"`
	PVLANCommunity      *string         `json:"pvlan_community"`
}

// FixedIP is one address of a port.
type FixedIP struct {
	SubnetID  string `json:"subnet_id"`
	IPAddress string `json:"ip_address"`
}

// AddressPair is an address or range that a port may use beside its own.
type AddressPair struct {
	IPAddress  string `json:"ip_address"`
	MACAddress string `json:"mac_address"`
}

// TrunkDetails lists the subports of a trunk's parent port.
type TrunkDetails struct {
	TrunkID  string    `json:"trunk_id"`
	SubPorts []SubPort `json:"sub_ports"`
}

// SubPort is one port of a trunk.
type SubPort struct {
	PortID           string `json:"port_id"`
	MACAddress       string `json:"mac_address"`
	SegmentationID   int    `json:"segmentation_id"`
	SegmentationType string `json:"segmentation_type"`
}

// Network is a Neutron network.
type Network struct {
	NeutronResource
	AdminStateUp            bool            `json:"admin_state_up"`
	Status                  string          `json:"status"`
	MTU                     *int            `json:"mtu"`
	Subnets                 []string        `json:"subnets"`
	Shared                  bool            `json:"shared"`
	External                bool            `json:"router:external"`
	PortSecurityEnabled     *bool           `json:"port_security_enabled"`
	IsDefault               *bool           `json:"is_default"`
	AvailabilityZones       []string        `json:"availability_zones"`
	AvailabilityZoneHints   []string        `json:"availability_zone_hints"`
	IPv4AddressScope        *string         `json:"ipv4_address_scope"`
	IPv6AddressScope        *string         `json:"ipv6_address_scope"`
	DNSDomain               *string         `json:"dns_domain"`
	QoSPolicyID             *string         `json:"qos_policy_id"`
	ProviderNetworkType     *string         `json:"provider:network_type"`
	ProviderPhysicalNetwork *string         `json:"provider:physical_network"`
	ProviderSegmentationID  *int            `json:"provider:segmentation_id"`
	Segments                json.RawMessage `json:"segments"`
	L2Adjacency             *bool           `json:"l2_adjacency"`
	PVLAN                   *bool           `json:"pvlan"`
}

// RBACPolicy lets another project use an object, which still shows as not shared to its owner.
type RBACPolicy struct {
	ID           string `json:"id"`
	ProjectID    string `json:"project_id"`
	ObjectType   string `json:"object_type"`
	ObjectID     string `json:"object_id"`
	Action       string `json:"action"`
	TargetTenant string `json:"target_tenant"`
}

// Subnet is a Neutron subnet.
type Subnet struct {
	NeutronResource
	NetworkID       string           `json:"network_id"`
	IPVersion       int              `json:"ip_version"`
	CIDR            string           `json:"cidr"`
	GatewayIP       *string          `json:"gateway_ip"`
	EnableDHCP      bool             `json:"enable_dhcp"`
	SubnetpoolID    *string          `json:"subnetpool_id"`
	IPv6RAMode      *string          `json:"ipv6_ra_mode"`
	IPv6AddressMode *string          `json:"ipv6_address_mode"`
	AllocationPools []AllocationPool `json:"allocation_pools"`
	HostRoutes      []Route          `json:"host_routes"`
	DNSNameservers  []string         `json:"dns_nameservers"`
	ServiceTypes    []string         `json:"service_types"`
	SegmentID       *string          `json:"segment_id"`
	External        *bool            `json:"router:external"`
}

// AllocationPool is a range that a subnet hands out.
type AllocationPool struct {
	Start string `json:"start"`
	End   string `json:"end"`
}

// Router is a Neutron router.
type Router struct {
	NeutronResource
	AdminStateUp          bool      `json:"admin_state_up"`
	Status                string    `json:"status"`
	Routes                []Route   `json:"routes"`
	ExternalGatewayInfo   *Gateway  `json:"external_gateway_info"`
	ExternalGateways      []Gateway `json:"external_gateways" schema:"nullable"`
	AvailabilityZones     []string  `json:"availability_zones"`
	AvailabilityZoneHints []string  `json:"availability_zone_hints"`
	Distributed           *bool     `json:"distributed"`
	HA                    *bool     `json:"ha"`
	FlavorID              *string   `json:"flavor_id"`
}

// Route is a static route.
type Route struct {
	Destination string `json:"destination"`
	Nexthop     string `json:"nexthop"`
}

// Gateway is a router's link to an external network.
type Gateway struct {
	NetworkID        string    `json:"network_id"`
	EnableSNAT       *bool     `json:"enable_snat"`
	ExternalFixedIPs []FixedIP `json:"external_fixed_ips"`
}

// SecurityGroup is a Neutron security group. A missing Stateful means stateful.
type SecurityGroup struct {
	NeutronResource
	Stateful           *bool               `json:"stateful"`
	Shared             *bool               `json:"shared"`
	SecurityGroupRules []SecurityGroupRule `json:"security_group_rules"`
}

// SecurityGroupRule is one rule. Null and zero differ in every pointer field.
type SecurityGroupRule struct {
	NeutronResource
	SecurityGroupID      string  `json:"security_group_id"`
	Direction            string  `json:"direction"`
	Ethertype            string  `json:"ethertype"`
	Protocol             *string `json:"protocol"`
	PortRangeMin         *int    `json:"port_range_min"`
	PortRangeMax         *int    `json:"port_range_max"`
	RemoteIPPrefix       *string `json:"remote_ip_prefix"`
	NormalizedCIDR       *string `json:"normalized_cidr"`
	RemoteGroupID        *string `json:"remote_group_id"`
	RemoteAddressGroupID *string `json:"remote_address_group_id"`
	StandardAttrID       *int    `json:"standard_attr_id"`
}

// AddressGroup is a named set of ranges that a rule can admit.
type AddressGroup struct {
	NeutronResource
	Addresses []string `json:"addresses"`
}

// FloatingIP is a Neutron floating IP.
type FloatingIP struct {
	NeutronResource
	FloatingIPAddress string          `json:"floating_ip_address"`
	FloatingNetworkID string          `json:"floating_network_id"`
	RouterID          *string         `json:"router_id"`
	PortID            *string         `json:"port_id"`
	FixedIPAddress    *string         `json:"fixed_ip_address"`
	Status            string          `json:"status"`
	PortDetails       json.RawMessage `json:"port_details"`
	PortForwardings   json.RawMessage `json:"port_forwardings"`
	DNSDomain         *string         `json:"dns_domain"`
	DNSName           *string         `json:"dns_name"`
	QoSPolicyID       *string         `json:"qos_policy_id"`
}

// NetworkExtension is a part of the API that Neutron offers. Its ID is its alias, such as "allowed-address-pairs".
type NetworkExtension struct {
	ID    string `json:"id"`
	Alias string `json:"alias"`
	Name  string `json:"name"`
}

// Quota is the use of one resource. ID is the service's name for it, and a Limit of -1 is none.
type Quota struct {
	ID       string `json:"id"`
	Limit    int    `json:"limit"`
	Used     int    `json:"used"`
	Reserved int    `json:"reserved"`
}
