package shapes

import "encoding/json"

// OctaviaResource is what every Octavia object has. Its times have no zone, and are UTC.
type OctaviaResource struct {
	ID                 string   `json:"id"`
	Name               string   `json:"name"`
	Description        string   `json:"description" schema:"nullable"`
	ProjectID          string   `json:"project_id"`
	TenantID           string   `json:"tenant_id"`
	Tags               []string `json:"tags"`
	CreatedAt          string   `json:"created_at"`
	UpdatedAt          *string  `json:"updated_at"`
	AdminStateUp       bool     `json:"admin_state_up"`
	ProvisioningStatus string   `json:"provisioning_status"`
	OperatingStatus    string   `json:"operating_status"`
}

// LoadBalancer is an Octavia load balancer.
type LoadBalancer struct {
	OctaviaResource
	Provider          string          `json:"provider"`
	VIPAddress        *string         `json:"vip_address"`
	VIPPortID         *string         `json:"vip_port_id"`
	VIPSubnetID       *string         `json:"vip_subnet_id"`
	VIPNetworkID      *string         `json:"vip_network_id"`
	VIPQoSPolicyID    *string         `json:"vip_qos_policy_id"`
	VIPSecurityGroups []string        `json:"vip_sg_ids" schema:"nullable"`
	VIPVNICType       *string         `json:"vip_vnic_type"`
	AdditionalVIPs    []AdditionalVIP `json:"additional_vips" schema:"nullable"`
	Listeners         []Link          `json:"listeners"`
	Pools             []Link          `json:"pools"`
	FlavorID          *string         `json:"flavor_id"`
	AvailabilityZone  *string         `json:"availability_zone"`
}

// AdditionalVIP is a further address of a load balancer.
type AdditionalVIP struct {
	SubnetID  string  `json:"subnet_id"`
	IPAddress *string `json:"ip_address"`
	PortID    *string `json:"port_id"`
	NetworkID *string `json:"network_id"`
}

// Listener is one port of a load balancer.
type Listener struct {
	OctaviaResource
	Protocol                string          `json:"protocol"`
	ProtocolPort            int             `json:"protocol_port"`
	DefaultPoolID           *string         `json:"default_pool_id"`
	Loadbalancers           []Link          `json:"loadbalancers"`
	AllowedCIDRs            *[]string       `json:"allowed_cidrs"`
	ConnectionLimit         *int            `json:"connection_limit"`
	L7policies              []Link          `json:"l7policies"`
	InsertHeaders           json.RawMessage `json:"insert_headers"`
	DefaultTLSContainerRef  *string         `json:"default_tls_container_ref"`
	SNIContainerRefs        json.RawMessage `json:"sni_container_refs"`
	ClientAuthentication    *string         `json:"client_authentication"`
	ClientCATLSContainerRef *string         `json:"client_ca_tls_container_ref"`
	ClientCRLContainerRef   *string         `json:"client_crl_container_ref"`
	TimeoutClientData       *int            `json:"timeout_client_data"`
	TimeoutMemberConnect    *int            `json:"timeout_member_connect"`
	TimeoutMemberData       *int            `json:"timeout_member_data"`
	TimeoutTCPInspect       *int            `json:"timeout_tcp_inspect"`
	TLSCiphers              *string         `json:"tls_ciphers"`
	TLSVersions             json.RawMessage `json:"tls_versions"`
	ALPNProtocols           json.RawMessage `json:"alpn_protocols"`
}

// Pool is a set of members.
type Pool struct {
	OctaviaResource
	Protocol           string          `json:"protocol"`
	LBAlgorithm        string          `json:"lb_algorithm"`
	Loadbalancers      []Link          `json:"loadbalancers"`
	Listeners          []Link          `json:"listeners"`
	Members            []Link          `json:"members"`
	HealthmonitorID    *string         `json:"healthmonitor_id"`
	SessionPersistence json.RawMessage `json:"session_persistence"`
	TLSEnabled         *bool           `json:"tls_enabled"`
	TLSContainerRef    *string         `json:"tls_container_ref"`
	CATLSContainerRef  *string         `json:"ca_tls_container_ref"`
	CRLContainerRef    *string         `json:"crl_container_ref"`
	TLSCiphers         *string         `json:"tls_ciphers"`
	TLSVersions        json.RawMessage `json:"tls_versions"`
	ALPNProtocols      json.RawMessage `json:"alpn_protocols"`
}

// Member is one back end. Octavia names its pool only in the URL, so PoolID is added.
type Member struct {
	OctaviaResource
	PoolID         string  `json:"pool_id"`
	Address        string  `json:"address"`
	ProtocolPort   int     `json:"protocol_port"`
	Weight         int     `json:"weight"`
	Backup         bool    `json:"backup"`
	SubnetID       *string `json:"subnet_id"`
	MonitorAddress *string `json:"monitor_address"`
	MonitorPort    *int    `json:"monitor_port"`
}

// HealthMonitor probes the members of a pool.
type HealthMonitor struct {
	OctaviaResource
	Type           string          `json:"type"`
	Pools          []Link          `json:"pools"`
	Delay          int             `json:"delay"`
	Timeout        int             `json:"timeout"`
	MaxRetries     int             `json:"max_retries"`
	MaxRetriesDown int             `json:"max_retries_down"`
	HTTPMethod     *string         `json:"http_method"`
	HTTPVersion    json.RawMessage `json:"http_version"`
	URLPath        *string         `json:"url_path"`
	ExpectedCodes  *string         `json:"expected_codes"`
	DomainName     *string         `json:"domain_name"`
}

// Offer is a flavor or an availability zone of Octavia. A zone's ID is its name.
type Offer struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
}
