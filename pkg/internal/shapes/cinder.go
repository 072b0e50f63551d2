package shapes

// Volume is a Cinder volume.
type Volume struct {
	ID               string             `json:"id"`
	Name             *string            `json:"name"`
	Description      *string            `json:"description"`
	Status           string             `json:"status"`
	Size             int                `json:"size"`
	Metadata         map[string]string  `json:"metadata"`
	Attachments      []VolumeAttachment `json:"attachments"`
	Multiattach      bool               `json:"multiattach"`
	Bootable         string             `json:"bootable"`
	Encrypted        bool               `json:"encrypted"`
	VolumeType       *string            `json:"volume_type"`
	AvailabilityZone *string            `json:"availability_zone"`
	SnapshotID       *string            `json:"snapshot_id"`
	SourceVolid      *string            `json:"source_volid"`
	ImageMetadata    map[string]string  `json:"volume_image_metadata"`
	UserID           string             `json:"user_id"`
	TenantID         *string            `json:"os-vol-tenant-attr:tenant_id"`
	CreatedAt        string             `json:"created_at"`
	UpdatedAt        *string            `json:"updated_at"`
}

// VolumeAttachment is Cinder's record of where a volume is attached.
type VolumeAttachment struct {
	ID           string  `json:"id"`
	AttachmentID string  `json:"attachment_id"`
	VolumeID     string  `json:"volume_id"`
	ServerID     *string `json:"server_id"`
	HostName     *string `json:"host_name"`
	Device       *string `json:"device"`
	AttachedAt   *string `json:"attached_at"`
}

// VolumeSnapshot is a Cinder snapshot.
type VolumeSnapshot struct {
	ID          string            `json:"id"`
	Name        *string           `json:"name"`
	Description *string           `json:"description"`
	Status      string            `json:"status"`
	Size        int               `json:"size"`
	VolumeID    string            `json:"volume_id"`
	Metadata    map[string]string `json:"metadata"`
	CreatedAt   string            `json:"created_at"`
	UpdatedAt   *string           `json:"updated_at"`
}

// VolumeType is a volume type that the project can use.
type VolumeType struct {
	ID          string            `json:"id"`
	Name        string            `json:"name"`
	Description *string           `json:"description"`
	ExtraSpecs  map[string]string `json:"extra_specs"`
}
