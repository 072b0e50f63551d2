package shapes

import (
	"encoding/json"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CustomResource is an object whose spec and status depend on the served version.
type CustomResource struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     json.RawMessage   `json:"spec,omitempty"`
	Status   json.RawMessage   `json:"status,omitempty"`
}

// CertificateSigningRequest adds what spec.request holds, which Rego cannot parse cheaply.
type CertificateSigningRequest struct {
	certificatesv1.CertificateSigningRequest
	Decoded *DecodedRequest `json:"decoded,omitempty"`
}

// DecodedRequest is the subject and the alternative names of a certificate request.
type DecodedRequest struct {
	CommonName    string   `json:"common_name"`
	Organizations []string `json:"organizations"`
	IPAddresses   []string `json:"ip_addresses"`
	DNSNames      []string `json:"dns_names"`
}

// Workload is a DaemonSet or Deployment, cut down to what cannot hold a secret.
type Workload struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Template struct {
			Spec struct {
				Containers []Container `json:"containers"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

// Container keeps only the flags and variables that are known to describe the network.
type Container struct {
	Name  string `json:"name"`
	Image string `json:"image"`
	// Flags maps a flag's name, without dashes, to its last value; a bare flag is "true".
	Flags map[string]string `json:"flags,omitempty"`
	// Settings maps an environment variable's name to its literal value.
	Settings map[string]string `json:"settings,omitempty"`
}

// CloudController is the settings of one openstack-cloud-controller-manager workload.
type CloudController struct {
	// Metadata names the workload.
	Metadata metav1.ObjectMeta `json:"metadata"`
	// Flags is as in Container. A flag whose value comes from a variable that cannot be read is in Unresolved.
	Flags      map[string]string `json:"flags"`
	Unresolved []string          `json:"unresolved,omitempty"`
	// Config is missing where cloud.conf cannot be read, and ConfigDetail then says why.
	Config       *CloudConfig `json:"config,omitempty"`
	ConfigDetail string       `json:"config_detail,omitempty"`
}

// CloudConfig is the part of cloud.conf that holds no secret. Keys that the file does not set are left out.
type CloudConfig struct {
	Route struct {
		RouterID string `json:"router-id,omitempty" gcfg:"router-id"`
	} `json:"route"`
	Networking struct {
		PublicNetworkName   []string `json:"public-network-name,omitempty" gcfg:"public-network-name"`
		InternalNetworkName []string `json:"internal-network-name,omitempty" gcfg:"internal-network-name"`
		IPv6SupportDisabled *bool    `json:"ipv6-support-disabled,omitempty" gcfg:"ipv6-support-disabled"`
		AddressSortOrder    string   `json:"address-sort-order,omitempty" gcfg:"address-sort-order"`
	} `json:"networking"`
	LoadBalancer struct {
		Enabled                        *bool  `json:"enabled,omitempty" gcfg:"enabled"`
		Provider                       string `json:"lb-provider,omitempty" gcfg:"lb-provider"`
		SubnetID                       string `json:"subnet-id,omitempty" gcfg:"subnet-id"`
		MemberSubnetID                 string `json:"member-subnet-id,omitempty" gcfg:"member-subnet-id"`
		NetworkID                      string `json:"network-id,omitempty" gcfg:"network-id"`
		InternalLB                     *bool  `json:"internal-lb,omitempty" gcfg:"internal-lb"`
		ManageSecurityGroups           *bool  `json:"manage-security-groups,omitempty" gcfg:"manage-security-groups"`
		CreateMonitor                  *bool  `json:"create-monitor,omitempty" gcfg:"create-monitor"`
		NodeSelector                   string `json:"node-selector,omitempty" gcfg:"node-selector"`
		ProviderRequiresSerialAPICalls *bool  `json:"provider-requires-serial-api-calls,omitempty" gcfg:"provider-requires-serial-api-calls"`
	} `json:"loadbalancer"`
}
