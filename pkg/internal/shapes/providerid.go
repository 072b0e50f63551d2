package shapes

import (
	"regexp"
	"strings"
)

// The forms are openstack:///ID, openstack://REGION/ID, Gardener's openstack:///REGION/ID, and /ID.
var providerIDForm = regexp.MustCompile(`^(?:openstack://[^/]*|openstack:///[^/]+)?/([^/]+)$`)

// ServerID returns the ID of the server that a providerID names, or "". In Rego, lib.nodes.provider_server_id does the same.
func ServerID(providerID string) string {
	if match := providerIDForm.FindStringSubmatch(providerID); match != nil {
		return strings.ToLower(match[1])
	}
	return ""
}
