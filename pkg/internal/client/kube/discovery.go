package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// ErrNotServed says that the cluster has no such kind.
var ErrNotServed = errors.New("the cluster does not serve")

// discovered remembers what the server serves. A failure is not remembered.
// client-go's own cache would read every group of a server that lacks aggregated discovery, and only a few are needed.
type discovered struct {
	lock      sync.Mutex
	groups    []metav1.APIGroup
	resources map[schema.GroupVersion]*metav1.APIResourceList
}

// ForgetDiscovery makes the next request ask again which kinds the cluster serves.
// Without it, a kind that is installed later would stay absent, and its rules would never run.
func (c *Client) ForgetDiscovery() { c.discovered.Store(&discovered{}) }

// Resolve fills in an empty Version, or returns ErrNotServed.
// It asks discovery and does not just try a list, because a user who may not list a kind gets 403 whether or not the kind exists.
func (c *Client) Resolve(ctx context.Context, resource Resource) (Resource, error) {
	if resource.Version != "" {
		return resource, nil
	}
	known := c.discovered.Load()
	known.lock.Lock()
	defer known.lock.Unlock()
	if err := c.readGroups(ctx, known); err != nil {
		return resource, err
	}
	for _, version := range known.versionsOf(resource.Group) {
		served, err := c.readResources(ctx, known, schema.GroupVersion{Group: resource.Group, Version: version})
		if err != nil {
			return resource, err
		}
		if slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == resource.Name }) {
			resource.Version = version
			return resource, nil
		}
	}
	return resource, fmt.Errorf("%w %s", ErrNotServed, resource)
}

func (c *Client) readGroups(ctx context.Context, known *discovered) error {
	if known.groups != nil {
		return nil
	}
	list, resources, stale, err := discovery.NewDiscoveryClient(c.rest).GroupsAndMaybeResourcesWithContext(ctx)
	if err != nil {
		return translate(err, http.MethodGet, c.server+"/apis", nil)
	}
	// Every cluster has named groups. To client-go, any JSON object is a list of no groups, and every kind would be absent.
	if !slices.ContainsFunc(list.Groups, func(group metav1.APIGroup) bool { return group.Name != "" }) {
		return fmt.Errorf("GET %s/apis: the reply is not a discovery document", c.server)
	}
	known.groups, known.resources = list.Groups, resources
	if resources == nil {
		known.resources = map[schema.GroupVersion]*metav1.APIResourceList{}
	}
	// client-go leaves out a version whose aggregated server is down. Its kinds are unknown, not absent.
	for version := range stale {
		known.groups = append(known.groups, metav1.APIGroup{Name: version.Group, Versions: []metav1.GroupVersionForDiscovery{{Version: version.Version}}})
	}
	return nil
}

// versionsOf returns a group's versions, the preferred one first.
func (d *discovered) versionsOf(name string) []string {
	var versions []string
	for _, group := range d.groups {
		for _, served := range append([]metav1.GroupVersionForDiscovery{group.PreferredVersion}, group.Versions...) {
			if group.Name == name && served.Version != "" && !slices.Contains(versions, served.Version) {
				versions = append(versions, served.Version)
			}
		}
	}
	return versions
}

func (c *Client) readResources(ctx context.Context, known *discovered, version schema.GroupVersion) (*metav1.APIResourceList, error) {
	if served := known.resources[version]; served != nil {
		return served, nil
	}
	address := c.server + "/apis/" + version.String()
	served, err := discovery.NewDiscoveryClient(c.rest).ServerResourcesForGroupVersionWithContext(ctx, version.String())
	if err != nil {
		return nil, translate(err, http.MethodGet, address, nil)
	}
	if served.APIResources == nil {
		return nil, fmt.Errorf("GET %s: the reply is not a discovery document", address)
	}
	known.resources[version] = served
	return served, nil
}
