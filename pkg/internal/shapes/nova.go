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
	Flavor           json.RawMessage            `json:"flavor"`
	KeyName          *string                    `json:"key_name"`
	ConfigDrive      json.RawMessage            `json:"config_drive"`
	Progress         *int                       `json:"progress"`
	Fault            json.RawMessage            `json:"fault"`
	SecurityGroups   json.RawMessage            `json:"security_groups"`
	DiskConfig       string                     `json:"OS-DCF:diskConfig"`
	AvailabilityZone string                     `json:"OS-EXT-AZ:availability_zone"`
	TaskState        *string                    `json:"OS-EXT-STS:task_state"`
	VMState          string                     `json:"OS-EXT-STS:vm_state"`
	PowerState       int                        `json:"OS-EXT-STS:power_state"`
	LaunchedAt       *string                    `json:"OS-SRV-USG:launched_at"`
	TerminatedAt     *string                    `json:"OS-SRV-USG:terminated_at"`
	VolumesAttached  []Link                     `json:"os-extended-volumes:volumes_attached"`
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
