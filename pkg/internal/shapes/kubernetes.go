package shapes

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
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
		Replicas *int `json:"replicas,omitempty"`
		Template struct {
			Spec struct {
				Containers []Container `json:"containers"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
	// Status is missing from a snapshot of the first release.
	Status *WorkloadStatus `json:"status,omitempty"`
}

// WorkloadStatus counts pods. As in the API, a Deployment leaves out a count that is zero.
type WorkloadStatus struct {
	DesiredNumberScheduled *int `json:"desiredNumberScheduled,omitempty"`
	CurrentNumberScheduled *int `json:"currentNumberScheduled,omitempty"`
	UpdatedNumberScheduled *int `json:"updatedNumberScheduled,omitempty"`
	NumberReady            *int `json:"numberReady,omitempty"`
	NumberAvailable        *int `json:"numberAvailable,omitempty"`
	NumberUnavailable      *int `json:"numberUnavailable,omitempty"`

	Replicas            *int `json:"replicas,omitempty"`
	UpdatedReplicas     *int `json:"updatedReplicas,omitempty"`
	ReadyReplicas       *int `json:"readyReplicas,omitempty"`
	AvailableReplicas   *int `json:"availableReplicas,omitempty"`
	UnavailableReplicas *int `json:"unavailableReplicas,omitempty"`

	ObservedGeneration *int                         `json:"observedGeneration,omitempty"`
	Conditions         []appsv1.DeploymentCondition `json:"conditions,omitempty"`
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
