package shapes

// Image is a Glance image without its properties, in which people write what they like.
type Image struct {
	ID         string   `json:"id"`
	Name       string   `json:"name"`
	Status     string   `json:"status"`
	Visibility string   `json:"visibility"`
	Tags       []string `json:"tags"`
	Hidden     bool     `json:"os_hidden"`
	// Unlisted is not Glance's field. The collector sets it on an image that Glance's default list leaves out.
	Unlisted bool `json:"unlisted"`
}
