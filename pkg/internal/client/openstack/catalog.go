package openstack

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Service is an official service type.
type Service string

// The services that the plugin uses.
const (
	Network      Service = "network"
	Compute      Service = "compute"
	LoadBalancer Service = "load-balancer"
	Volume       Service = "block-storage"
)

// Services lists every Service.
var Services = []Service{Network, Compute, LoadBalancer, Volume}

// Types returns the names that catalogs and clouds.yaml have for the service, best first.
func (s Service) Types() []string {
	if s == Volume {
		return []string{"volumev3", string(Volume), "block-store", "volume", "volumev2"}
	}
	return []string{string(s)}
}

// Each service has had one major version for years, so asking for it would only cost a request.
var (
	versions  = map[Service]string{Network: "v2.0", Compute: "v2.1", LoadBalancer: "v2", Volume: "v3"}
	versioned = regexp.MustCompile(`/v\d+(\.\d+)?(/[^/]+)?$`)
)

type catalogEntry struct {
	Type      string `json:"type"`
	Endpoints []struct {
		Interface string `json:"interface"`
		Region    string `json:"region"`
		RegionID  string `json:"region_id"`
		URL       string `json:"url"`
	} `json:"endpoints"`
}

type endpoint struct{ region, visibility, url string }

func (t *token) endpoints(service Service) []endpoint {
	var found []endpoint
	for _, name := range service.Types() {
		for _, entry := range t.Catalog {
			if entry.Type != name {
				continue
			}
			for _, e := range entry.Endpoints {
				found = append(found, endpoint{cmp.Or(e.RegionID, e.Region), e.Interface, e.URL})
			}
		}
	}
	return found
}

func locateServices(t *token, config Config) (string, map[Service]string, error) {
	region, err := chooseRegion(t, config)
	if err != nil {
		return "", nil, err
	}
	roots := map[Service]string{}
	for _, service := range Services {
		address := config.Overrides[service]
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
	return region, roots, nil
}

// chooseRegion never guesses among several: in the wrong one, everything looks deleted.
func chooseRegion(t *token, config Config) (string, error) {
	var regions []string
	for _, e := range slices.Concat(t.endpoints(Network), t.endpoints(Compute)) {
		if e.region != "" {
			regions = append(regions, e.region)
		}
	}
	slices.Sort(regions)
	regions = slices.Compact(regions)
	overridden := config.Overrides[Network] != "" && config.Overrides[Compute] != ""
	switch {
	case len(regions) == 0, slices.Contains(regions, config.Region), overridden && config.Region != "":
		return config.Region, nil
	case config.Region != "":
		return "", fmt.Errorf("the cloud has no region %q; choose one of its regions with --os-region-name: %s",
			config.Region, strings.Join(regions, ", "))
	case len(regions) > 1:
		return "", fmt.Errorf("%s names no region and the cloud has several; choose one with --os-region-name: %s",
			config.Origin, strings.Join(regions, ", "))
	}
	return regions[0], nil
}

// chooseEndpoint returns "" for an optional service that the region lacks, and an error for one that is only out of reach.
func chooseEndpoint(t *token, service Service, region string, config Config) (string, error) {
	wanted := cmp.Or(config.Interface, "public")
	var others []string
	for _, e := range t.endpoints(service) {
		switch {
		case e.region != region && e.region != "" && region != "":
		case e.visibility == wanted:
			return e.url, nil
		default:
			others = append(others, e.visibility)
		}
	}
	key := strings.ReplaceAll(string(service), "-", "_") + "_endpoint_override"
	switch {
	case len(others) > 0:
		slices.Sort(others)
		return "", fmt.Errorf("the cloud's %s service has no %s endpoint, only %s; set interface or %s in clouds.yaml",
			service, wanted, strings.Join(slices.Compact(others), " and "), key)
	case service == Network || service == Compute:
		return "", fmt.Errorf("the cloud's catalog has no %s service in region %q; choose another with --os-region-name, or set %s in clouds.yaml",
			service, region, key)
	}
	return "", nil
}

func versionedRoot(service Service, address, projectID string) (string, error) {
	root := strings.NewReplacer("%(project_id)s", projectID, "%(tenant_id)s", projectID,
		"$(project_id)s", projectID, "$(tenant_id)s", projectID).Replace(strings.TrimRight(address, "/"))
	parsed, err := parseHTTPURL(root)
	if err != nil {
		return "", fmt.Errorf("the endpoint of the %s service %w; correct it with an endpoint override in clouds.yaml", service, err)
	}
	if !versioned.MatchString(parsed.Path) {
		root += "/" + versions[service]
	}
	// Before Yoga, Cinder needs the project in the path.
	if service == Volume && strings.HasSuffix(root, "/"+versions[Volume]) {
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
