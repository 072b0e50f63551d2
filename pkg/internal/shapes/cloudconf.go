package shapes

// CloudConfig is the part of cloud.conf that holds no secret. Keys that the file does not set are left out.
// A snapshot of the first release has no Global, and only some keys of the other sections.
type CloudConfig struct {
	Global struct {
		Region       string `json:"region,omitempty" gcfg:"region"`
		TenantID     string `json:"tenant-id,omitempty" gcfg:"tenant-id"`
		TenantName   string `json:"tenant-name,omitempty" gcfg:"tenant-name"`
		EndpointType string `json:"os-endpoint-type,omitempty" gcfg:"os-endpoint-type"`
		TLSInsecure  string `json:"tls-insecure,omitempty" gcfg:"tls-insecure"`
		UseClouds    *bool  `json:"use-clouds,omitempty" gcfg:"use-clouds"`
		Cloud        string `json:"cloud,omitempty" gcfg:"cloud"`
	} `json:"global"`
	Route struct {
		RouterID string `json:"router-id,omitempty" gcfg:"router-id"`
	} `json:"route"`
	Networking struct {
		PublicNetworkName   []string `json:"public-network-name,omitempty" gcfg:"public-network-name"`
		InternalNetworkName []string `json:"internal-network-name,omitempty" gcfg:"internal-network-name"`
		IPv6SupportDisabled *bool    `json:"ipv6-support-disabled,omitempty" gcfg:"ipv6-support-disabled"`
		AddressSortOrder    string   `json:"address-sort-order,omitempty" gcfg:"address-sort-order"`
	} `json:"networking"`
	LoadBalancer LoadBalancerSettings `json:"loadbalancer"`
	// LoadBalancerClass holds each [LoadBalancerClass "NAME"] section under its name.
	LoadBalancerClass map[string]*LoadBalancerPlacement `json:"loadbalancerclass"`
	Metadata          struct {
		SearchOrder    string `json:"search-order,omitempty" gcfg:"search-order"`
		RequestTimeout string `json:"request-timeout,omitempty" gcfg:"request-timeout"`
	} `json:"metadata,omitzero"`
	// BlockStorage is for the CSI driver, which often reads the same file.
	BlockStorage struct {
		NodeVolumeAttachLimit    *int  `json:"node-volume-attach-limit,omitempty" gcfg:"node-volume-attach-limit"`
		RescanOnResize           *bool `json:"rescan-on-resize,omitempty" gcfg:"rescan-on-resize"`
		IgnoreVolumeAZ           *bool `json:"ignore-volume-az,omitempty" gcfg:"ignore-volume-az"`
		IgnoreVolumeMicroversion *bool `json:"ignore-volume-microversion,omitempty" gcfg:"ignore-volume-microversion"`
	} `json:"blockstorage,omitzero"`
	// MisspeltSections names the sections that the controller ignores, and that are nearly one that it reads.
	MisspeltSections []string `json:"misspelt_sections,omitempty" gcfg:"-"`
}

// LoadBalancerPlacement chooses the networks of a load balancer, its members and its floating IP.
type LoadBalancerPlacement struct {
	SubnetID           string `json:"subnet-id,omitempty" gcfg:"subnet-id"`
	MemberSubnetID     string `json:"member-subnet-id,omitempty" gcfg:"member-subnet-id"`
	NetworkID          string `json:"network-id,omitempty" gcfg:"network-id"`
	FloatingNetworkID  string `json:"floating-network-id,omitempty" gcfg:"floating-network-id"`
	FloatingSubnetID   string `json:"floating-subnet-id,omitempty" gcfg:"floating-subnet-id"`
	FloatingSubnet     string `json:"floating-subnet,omitempty" gcfg:"floating-subnet"`
	FloatingSubnetTags string `json:"floating-subnet-tags,omitempty" gcfg:"floating-subnet-tags"`
}

// LoadBalancerSettings is the [LoadBalancer] section.
type LoadBalancerSettings struct {
	LoadBalancerPlacement
	Enabled                        *bool  `json:"enabled,omitempty" gcfg:"enabled"`
	Provider                       string `json:"lb-provider,omitempty" gcfg:"lb-provider"`
	Method                         string `json:"lb-method,omitempty" gcfg:"lb-method"`
	Version                        string `json:"lb-version,omitempty" gcfg:"lb-version"`
	FlavorID                       string `json:"flavor-id,omitempty" gcfg:"flavor-id"`
	AvailabilityZone               string `json:"availability-zone,omitempty" gcfg:"availability-zone"`
	InternalLB                     *bool  `json:"internal-lb,omitempty" gcfg:"internal-lb"`
	ManageSecurityGroups           *bool  `json:"manage-security-groups,omitempty" gcfg:"manage-security-groups"`
	CreateMonitor                  *bool  `json:"create-monitor,omitempty" gcfg:"create-monitor"`
	MonitorDelay                   string `json:"monitor-delay,omitempty" gcfg:"monitor-delay"`
	MonitorTimeout                 string `json:"monitor-timeout,omitempty" gcfg:"monitor-timeout"`
	MonitorMaxRetries              *int   `json:"monitor-max-retries,omitempty" gcfg:"monitor-max-retries"`
	MonitorMaxRetriesDown          *int   `json:"monitor-max-retries-down,omitempty" gcfg:"monitor-max-retries-down"`
	NodeSelector                   string `json:"node-selector,omitempty" gcfg:"node-selector"`
	CascadeDelete                  *bool  `json:"cascade-delete,omitempty" gcfg:"cascade-delete"`
	MaxSharedLB                    *int   `json:"max-shared-lb,omitempty" gcfg:"max-shared-lb"`
	EnableIngressHostname          *bool  `json:"enable-ingress-hostname,omitempty" gcfg:"enable-ingress-hostname"`
	IngressHostnameSuffix          string `json:"ingress-hostname-suffix,omitempty" gcfg:"ingress-hostname-suffix"`
	ContainerStore                 string `json:"container-store,omitempty" gcfg:"container-store"`
	DefaultTLSContainerRef         string `json:"default-tls-container-ref,omitempty" gcfg:"default-tls-container-ref"`
	ProviderRequiresSerialAPICalls *bool  `json:"provider-requires-serial-api-calls,omitempty" gcfg:"provider-requires-serial-api-calls"`
}
