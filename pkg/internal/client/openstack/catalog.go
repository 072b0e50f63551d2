package openstack

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Endpoint is what the user's settings say about one service. An empty field takes the cloud's value.
type Endpoint struct {
	// URL replaces the address in the catalog.
	URL    string
	Region string
	// Interfaces are tried in order.
	Interfaces []string
}

type catalogEntry struct {
	Type      string `json:"type"`
	Endpoints []struct {
		Interface string `json:"interface"`
		Region    string `json:"region"`
		RegionID  string `json:"region_id"`
		URL       string `json:"url"`
	} `json:"endpoints"`
}

type listedEndpoint struct{ region, visibility, url string }

func (t *token) endpoints(service Service) []listedEndpoint {
	var found []listedEndpoint
	for _, name := range service.info().Types {
		for _, entry := range t.Catalog {
			if entry.Type != name {
				continue
			}
			for _, e := range entry.Endpoints {
				found = append(found, listedEndpoint{cmp.Or(e.RegionID, e.Region), e.Interface, e.URL})
			}
		}
	}
	return found
}

func (t *token) regions(services ...Service) []string {
	regions := map[string]bool{}
	for _, service := range services {
		for _, e := range t.endpoints(service) {
			regions[e.region] = true
		}
	}
	delete(regions, "")
	return slices.Sorted(maps.Keys(regions))
}

func (t *token) hasRegion(region string) bool {
	for _, entry := range t.Catalog {
		for _, e := range entry.Endpoints {
			if cmp.Or(e.RegionID, e.Region) == region {
				return true
			}
		}
	}
	return false
}

// locateServices returns the region, and the address of each wanted service that the cloud has.
func locateServices(t *token, config Config) (string, map[Service]string, error) {
	region, err := chooseRegion(t, config)
	if err != nil {
		return "", nil, err
	}
	roots := map[Service]string{}
	for _, service := range config.services() {
		address := config.Endpoints[service].URL
		if address == "" {
			if address, err = chooseEndpoint(t, service, region, config); err != nil {
				return "", nil, err
			}
		}
		if address == "" {
			continue
		}
		if roots[service], err = versionedRoot(service, address, t.Project.ID); err != nil {
			return "", nil, err
		}
	}
	// Glance only helps to explain a failure, so an endpoint that cannot be used must not fail the login.
	if address, _ := chooseEndpoint(t, Image, region, config); roots[Image] == "" && cmp.Or(config.Endpoints[Image].URL, address) != "" {
		if root, err := versionedRoot(Image, cmp.Or(config.Endpoints[Image].URL, address), t.Project.ID); err == nil {
			roots[Image] = root
		}
	}
	return cmp.Or(config.Endpoints[Compute].Region, region), roots, nil
}

// chooseRegion never guesses among several regions, because in the wrong one everything looks deleted.
func chooseRegion(t *token, config Config) (string, error) {
	regions := t.regions(Network, Compute)
	wanted := cmp.Or(config.Region, config.Endpoints[Compute].Region)
	overridden := config.Endpoints[Network].URL != "" && config.Endpoints[Compute].URL != ""
	switch {
	case len(regions) == 0, slices.Contains(regions, wanted), overridden && wanted != "":
		return wanted, nil
	case wanted != "" && t.hasRegion(wanted):
		return "", fmt.Errorf("the region %q has no compute or network service; choose the region of the cluster's servers with --os-region-name: %s", wanted, strings.Join(regions, ", "))
	case wanted != "":
		return "", fmt.Errorf("the cloud has no region %q; choose one of its regions with --os-region-name: %s", wanted, strings.Join(regions, ", "))
	case len(regions) > 1:
		return "", fmt.Errorf("%s names no region and the cloud has several; choose one with --os-region-name: %s",
			config.Origin, strings.Join(regions, ", "))
	}
	return regions[0], nil
}

// chooseEndpoint returns "" for an optional service that the region lacks, and an error for one that is only out of reach.
// gophercloud's own choice takes the first region when none is named, and cannot tell those two cases apart.
func chooseEndpoint(t *token, service Service, region string, config Config) (string, error) {
	own := config.Endpoints[service]
	region = cmp.Or(own.Region, region)
	inRegion := slices.DeleteFunc(t.endpoints(service), func(e listedEndpoint) bool { return e.region != region && e.region != "" && region != "" })
	wanted := []string{"public"}
	for _, interfaces := range [][]string{config.Interfaces, own.Interfaces} {
		if len(interfaces) > 0 {
			wanted = interfaces
		}
	}
	offered := map[string]bool{}
	for _, visibility := range wanted {
		for _, e := range inRegion {
			if offered[e.visibility] = true; e.visibility == visibility {
				return e.url, nil
			}
		}
	}
	switch {
	case len(offered) > 0:
		return "", fmt.Errorf("the cloud's %s service has no %s endpoint, only %s; set %s or %s in clouds.yaml",
			service, strings.Join(wanted, " or "), strings.Join(slices.Sorted(maps.Keys(offered)), " and "),
			service.Setting("interface"), service.Setting("endpoint_override"))
	case own.Region != "":
		return "", fmt.Errorf("the cloud's catalog has no %s service in region %q; correct %s in %s (the service's regions: %s)",
			service, region, service.Setting("region_name"), config.Origin, cmp.Or(strings.Join(t.regions(service), ", "), "none"))
	case service.info().Required:
		return "", fmt.Errorf("the cloud's catalog has no %s service in region %q; choose another with --os-region-name, or set %s in clouds.yaml",
			service, region, service.Setting("endpoint_override"))
	}
	return "", nil
}

var versioned = regexp.MustCompile(`/v\d+(\.\d+)?(/[^/]+)?$`)

func versionedRoot(service Service, address, projectID string) (string, error) {
	root := strings.NewReplacer("%(project_id)s", projectID, "%(tenant_id)s", projectID,
		"$(project_id)s", projectID, "$(tenant_id)s", projectID).Replace(strings.TrimRight(address, "/"))
	parsed, err := parseHTTPURL(root)
	if err != nil {
		return "", fmt.Errorf("the endpoint of the %s service %w; correct it with %s in clouds.yaml", service, err, service.Setting("endpoint_override"))
	}
	info := service.info()
	if info.Version != "" && !versioned.MatchString(parsed.Path) {
		root += "/" + info.Version
	}
	if info.ProjectInPath && strings.HasSuffix(root, "/"+info.Version) {
		root += "/" + url.PathEscape(projectID)
	}
	return root, nil
}

func parseHTTPURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, fmt.Errorf("is %q, which is not an http:// or https:// address", address)
	}
	return parsed, nil
}
