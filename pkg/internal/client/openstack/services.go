package openstack

import (
	"net/http"
	"slices"
	"strings"
)

// Service is a service type, as in the catalog.
type Service string

// The services that the built-in rules and verbs use.
const (
	Network      Service = "network"
	Compute      Service = "compute"
	LoadBalancer Service = "load-balancer"
	Volume       Service = "block-storage"
	Image        Service = "image"
)

// ServiceInfo is all that differs between services.
type ServiceInfo struct {
	// Types are the names that catalogs and clouds.yaml have for the service, best first.
	Types []string
	// Version is added to an address that has none. Each service has had one major version for years, so asking would only cost a request.
	Version string
	// Microversion is asked for on reads. A service that is too old for it answers 406, and is then asked without it.
	Microversion http.Header
	// Required services must be in the catalog.
	Required bool
	// ProjectInPath services need the project's ID after the version.
	ProjectInPath bool
	// FilterByProject lists need project_id. Without it an admin gets every project's objects,
	// and Neutron may end a paged list early when its policy hides a row of a page.
	FilterByProject bool
	// AlwaysListed is a collection that no project is without. It is set for a service that answers a token
	// without ReadRoles with empty lists, and not with 403.
	AlwaysListed *Collection
	// ReadRoles names the roles that may read the service.
	ReadRoles string
}

// Collection is the path of a list, and the key that holds the list in a reply.
type Collection struct{ Path, Key string }

const readerRole = "the role reader"

// services has a row for each service that needs more than its address in the catalog.
var services = map[Service]ServiceInfo{
	Network: {
		Types: []string{"network"}, Version: "v2.0", Required: true, FilterByProject: true, ReadRoles: readerRole,
		AlwaysListed: &Collection{"security-groups", "security_groups"},
	},
	Compute: {
		Types: []string{"compute"}, Version: "v2.1", Required: true, ReadRoles: readerRole,
		// 2.69 has tags, and is the first version that lists the servers of a cell that is down.
		Microversion: http.Header{"OpenStack-API-Version": {"compute 2.69"}, "X-OpenStack-Nova-API-Version": {"2.69"}},
	},
	LoadBalancer: {
		Types: []string{"load-balancer"}, Version: "v2", FilterByProject: true,
		ReadRoles: readerRole + ", and before OpenStack 2025.1 the role load-balancer_observer or load-balancer_member",
	},
	Volume: {
		Types: []string{"volumev3", "block-storage", "block-store", "volume", "volumev2"}, Version: "v3", ProjectInPath: true, ReadRoles: readerRole,
	},
	"shared-file-system": {Types: []string{"sharev2", "shared-file-system"}, Version: "v2", ProjectInPath: true, ReadRoles: readerRole},
	Image:                {Types: []string{"image"}, Version: "v2", ReadRoles: readerRole},
	"dns":                {Types: []string{"dns"}, Version: "v2", ReadRoles: readerRole},
}

// Official returns the official name of a service that has several.
func (s Service) Official() Service {
	for official, info := range services {
		if slices.Contains(info.Types, string(s)) {
			return official
		}
	}
	return s
}

// Info returns the service's row, or the defaults and false for a service that has none.
func (s Service) Info() (ServiceInfo, bool) {
	if info, known := services[s.Official()]; known {
		return info, true
	}
	return ServiceInfo{Types: []string{string(s)}}, false
}

func (s Service) info() ServiceInfo {
	info, _ := s.Info()
	return info
}

// Setting returns the key in clouds.yaml of one of the service's own settings, such as endpoint_override.
func (s Service) Setting(name string) string {
	return strings.ReplaceAll(string(s.Official()), "-", "_") + "_" + name
}
