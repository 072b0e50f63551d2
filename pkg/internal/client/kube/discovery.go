package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

// ErrNotServed says that the cluster has no such kind.
var ErrNotServed = errors.New("the cluster does not serve")

// discovery is the list of groups, or the list of one group version's resources.
type discovery struct {
	lock sync.Mutex
	read bool

	Groups []struct {
		Name      string         `json:"name"`
		Preferred groupVersion   `json:"preferredVersion"`
		Versions  []groupVersion `json:"versions"`
	} `json:"groups"`
	Resources []servedResource `json:"resources"`
}

type groupVersion struct {
	Version string `json:"version"`
}

type servedResource struct {
	Name string `json:"name"`
}

// Resolve fills in an empty Version, or returns ErrNotServed. It asks discovery and does not just try a list,
// because a user who may not list a kind gets 403 whether or not it exists. All absent groups together cost one request.
func (c *Client) Resolve(ctx context.Context, resource Resource) (Resource, error) {
	if resource.Version != "" {
		return resource, nil
	}
	versions, err := c.versions(ctx, resource.Group)
	if err != nil {
		return resource, err
	}
	for _, version := range versions {
		path := "/apis/" + url.PathEscape(resource.Group) + "/" + url.PathEscape(version)
		if resource.Group == "" {
			path = "/api/" + version
		}
		served, err := c.discover(ctx, path)
		if err != nil {
			return resource, err
		}
		if slices.Contains(served.Resources, servedResource{resource.Name}) {
			resource.Version = version
			return resource, nil
		}
	}
	return resource, fmt.Errorf("%w %s", ErrNotServed, resource)
}

// versions returns a group's versions, the preferred one first.
func (c *Client) versions(ctx context.Context, name string) ([]string, error) {
	if name == "" {
		return []string{"v1"}, nil
	}
	root, err := c.discover(ctx, "/apis")
	if err != nil {
		return nil, err
	}
	var versions []string
	for _, group := range root.Groups {
		if group.Name != name {
			continue
		}
		for _, served := range append([]groupVersion{group.Preferred}, group.Versions...) {
			if served.Version != "" && !slices.Contains(versions, served.Version) {
				versions = append(versions, served.Version)
			}
		}
	}
	return versions, nil
}

// discover reads each document once. A failure is not remembered.
func (c *Client) discover(ctx context.Context, path string) (*discovery, error) {
	c.discoveryLock.Lock()
	document := c.discovered[path]
	if document == nil {
		document = &discovery{}
		c.discovered[path] = document
	}
	c.discoveryLock.Unlock()

	document.lock.Lock()
	defer document.lock.Unlock()
	if document.read {
		return document, nil
	}
	reply, err := c.send(ctx, httpapi.Request{Method: http.MethodGet, URL: c.server + path})
	if err != nil {
		return nil, err
	}
	if httpapi.Decode(reply.Body, document) != nil || document.Groups == nil && document.Resources == nil {
		return nil, fmt.Errorf("GET %s%s: the reply is not a discovery document", c.shown, path)
	}
	document.read = true
	return document, nil
}
