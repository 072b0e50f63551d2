package shapes

import "encoding/json"

// Server is a Nova server. Its ports, not Addresses, are the truth about its addresses.
type Server struct {
	ID               string                     `json:"id"`
	Name             string                     `json:"name"`
	Status           string                     `json:"status"`
	TenantID         string                     `json:"tenant_id"`
	UserID           string                     `json:"user_id"`
	HostID           string                     `json:"hostId"`
	Created          string                     `json:"created"`
	Updated          string                     `json:"updated"`
	Metadata         map[string]string          `json:"metadata"`
	Tags             []string                   `json:"tags"`
	Addresses        map[string][]ServerAddress `json:"addresses"`
	AccessIPv4       string                     `json:"accessIPv4"`
	AccessIPv6       string                     `json:"accessIPv6"`
	Image            json.RawMessage            `json:"image"`
	Flavor           ServerFlavor               `json:"flavor"`
	KeyName          *string                    `json:"key_name"`
	ConfigDrive      json.RawMessage            `json:"config_drive"`
	Progress         *int                       `json:"progress"`
	Fault            *Fault                     `json:"fault"`
	Description      *string                    `json:"description"`
	Locked           *bool                      `json:"locked"`
	Host             *string                    `json:"OS-EXT-SRV-ATTR:host"`
	SecurityGroups   json.RawMessage            `json:"security_groups"`
	DiskConfig       string                     `json:"OS-DCF:diskConfig"`
	AvailabilityZone string                     `json:"OS-EXT-AZ:availability_zone"`
	TaskState        *string                    `json:"OS-EXT-STS:task_state"`
	VMState          string                     `json:"OS-EXT-STS:vm_state"`
	PowerState       int                        `json:"OS-EXT-STS:power_state"`
	LaunchedAt       *string                    `json:"OS-SRV-USG:launched_at"`
	TerminatedAt     *string                    `json:"OS-SRV-USG:terminated_at"`
	VolumesAttached  []Link                     `json:"os-extended-volumes:volumes_attached"`
	// StoppedBy is not Nova's field. The collector adds it to a server of the cluster that is stopped, paused or shelved.
	StoppedBy *ServerAction `json:"stopped_by"`
}

// ServerAction is an entry of Nova's record of a server.
type ServerAction struct {
	Action    string `json:"action"`
	StartTime string `json:"start_time"`
	// UserID is null where Nova itself acted.
	UserID *string `json:"user_id"`
}

// ServerAddress is one entry of Nova's address cache.
type ServerAddress struct {
	Addr    string `json:"addr"`
	Version int    `json:"version"`
	Type    string `json:"OS-EXT-IPS:type"`
	MACAddr string `json:"OS-EXT-IPS-MAC:mac_addr"`
}

// Link refers to another object.
type Link struct {
	ID string `json:"id"`
}

// Fault is why a server is in the state ERROR.
type Fault struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Created string `json:"created"`
}

// Size is what a flavor gives a server: RAM in MiB, and disks in GiB.
type Size struct {
	VCPUs int `json:"vcpus"`
	RAM   int `json:"ram"`
	Disk  int `json:"disk"`
	// Swap is a number, or "" for none.
	Swap       json.RawMessage   `json:"swap"`
	ExtraSpecs map[string]string `json:"extra_specs"`
}

// ServerFlavor is the flavor as it was when the server was made. A Nova from before 2019 gives only the ID.
type ServerFlavor struct {
	Size
	ID           string `json:"id"`
	OriginalName string `json:"original_name"`
	Ephemeral    int    `json:"ephemeral"`
}

// Flavor is a flavor that the project can use.
type Flavor struct {
	Size
	ID          string  `json:"id"`
	Name        string  `json:"name"`
	Description *string `json:"description"`
	Ephemeral   int     `json:"OS-FLV-EXT-DATA:ephemeral"`
	Disabled    bool    `json:"OS-FLV-DISABLED:disabled"`
	Public      bool    `json:"os-flavor-access:is_public"`
}

// ServerGroup places its members together or apart. A Nova from before 2019 gives Policies in place of Policy.
type ServerGroup struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Policy   string   `json:"policy"`
	Policies []string `json:"policies"`
	Rules    struct {
		MaxServerPerHost int `json:"max_server_per_host"`
	} `json:"rules"`
	// Members holds the IDs of servers.
	Members   []string `json:"members"`
	ProjectID string   `json:"project_id"`
	UserID    string   `json:"user_id"`
}

// Zone is an availability zone of Nova or Cinder. Its ID is its name.
type Zone struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Available bool   `json:"available"`
}

// KeyPair is a key pair of the user who took the snapshot. Its ID is its name.
type KeyPair struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	UserID string `json:"user_id"`
}
