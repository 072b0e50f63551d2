// Package kube is a thin Kubernetes client whose objects stay raw JSON. Errors are those of package httpapi.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // OIDC in a kubeconfig
	"k8s.io/client-go/rest"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

// Resource names a kind as the API's paths do. An empty Version means the one that the server prefers.
type Resource struct{ Group, Version, Name string }

func (r Resource) String() string { return strings.TrimSuffix(r.Name+"."+r.Group, ".") }

// Built-in resources that more than one package reads.
var (
	Nodes      = Resource{Version: "v1", Name: "nodes"}
	Services   = Resource{Version: "v1", Name: "services"}
	Namespaces = Resource{Version: "v1", Name: "namespaces"}
	ConfigMaps = Resource{Version: "v1", Name: "configmaps"}
	Secrets    = Resource{Version: "v1", Name: "secrets"}
)

// Client is safe for concurrent use. It is bounded by requests in flight, not by client-go's 5 a second.
type Client struct {
	// shown is server without a user and password.
	server, shown string
	sender        *httpapi.Sender

	discoveryLock sync.Mutex
	discovered    map[string]*discovery
}

// New makes no request.
func New(config *rest.Config, limits httpapi.Limits) (*Client, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	if config.Timeout > 0 {
		limits.RequestTimeout = config.Timeout
	}
	shown := *server
	shown.User = nil
	return &Client{
		shown:      strings.TrimRight(shown.String(), "/"),
		server:     strings.TrimRight(server.String(), "/"),
		sender:     httpapi.NewSender(transport, limits),
		discovered: map[string]*discovery{},
	}, nil
}

// Server returns the API server's address, fit for a message.
func (c *Client) Server() string { return c.shown }

// ClockOffset returns how far the API server's clock is ahead of this machine's, once it has answered.
func (c *Client) ClockOffset() (time.Duration, bool) { return c.sender.ClockOffset() }

// Get reads one object. The namespace is empty for a kind that has none.
func (c *Client) Get(ctx context.Context, resource Resource, namespace, name string) (json.RawMessage, error) {
	return c.object(ctx, httpapi.Request{Method: http.MethodGet}, resource, namespace, name)
}

// PatchType is the media type of a patch.
type PatchType string

// A MergePatch that holds metadata.resourceVersion, or a JSONPatch with a test, fails if the object has changed.
const (
	MergePatch PatchType = "application/merge-patch+json"
	JSONPatch  PatchType = "application/json-patch+json"
)

// Patch is a change to one object.
type Patch struct {
	Resource        Resource
	Namespace, Name string
	// Subresource is "status", or empty.
	Subresource string
	Type        PatchType
	Body        any
}

// Patch returns the changed object. It is never repeated if the server may have taken it.
func (c *Client) Patch(ctx context.Context, patch Patch) (json.RawMessage, error) {
	body, err := json.Marshal(patch.Body)
	if err != nil {
		return nil, err
	}
	segments := []string{patch.Name}
	if patch.Subresource != "" {
		segments = append(segments, patch.Subresource)
	}
	request := httpapi.Request{Method: http.MethodPatch, Header: http.Header{"Content-Type": {string(patch.Type)}}, Body: body}
	return c.object(ctx, request, patch.Resource, patch.Namespace, segments...)
}

func (c *Client) object(ctx context.Context, request httpapi.Request, resource Resource, namespace string, segments ...string) (json.RawMessage, error) {
	var err error
	if request.URL, err = c.address(ctx, resource, namespace, segments...); err != nil {
		return nil, err
	}
	reply, err := c.send(ctx, request)
	if err != nil {
		return nil, err
	}
	fields, err := reply.Fields()
	if err == nil && fields["metadata"].Kind() != '{' {
		err = errors.New("the reply is not a Kubernetes object")
	}
	if err != nil {
		return nil, &httpapi.TransportError{Method: request.Method, URL: request.URL, Sent: true, Err: err}
	}
	return reply.Body, nil
}

// send repeats a request that was refused for its token: a credential plugin renews the token then, but leaves the request to us.
func (c *Client) send(ctx context.Context, request httpapi.Request) (*httpapi.Reply, error) {
	reply, err := c.sender.Send(ctx, request)
	if httpapi.Status(err) == http.StatusUnauthorized {
		return c.sender.Send(ctx, request)
	}
	return reply, err
}

const pageSize = "500"

// List returns a kind's objects in every namespace, or an error, and never a part. The query may hold selectors.
func (c *Client) List(ctx context.Context, resource Resource, query url.Values) ([]json.RawMessage, error) {
	address, err := c.address(ctx, resource, "")
	if err != nil {
		return nil, err
	}
	paged := url.Values{"limit": {pageSize}}
	maps.Copy(paged, query)
	objects, err := c.walk(ctx, address, paged)
	if httpapi.Status(err) == http.StatusGone {
		// The version that the pages came from was compacted. One reply cannot expire.
		paged.Del("limit")
		paged.Del("continue")
		return c.walk(ctx, address, paged)
	}
	return objects, err
}

func (c *Client) walk(ctx context.Context, address string, query url.Values) ([]json.RawMessage, error) {
	all, seen := []json.RawMessage{}, map[string]bool{}
	for {
		reply, err := c.send(ctx, httpapi.Request{Method: http.MethodGet, URL: address + "?" + query.Encode()})
		if err != nil {
			return nil, err
		}
		objects, next, err := parsePage(reply)
		if err == nil && seen[next] {
			err = errors.New("the token for the next page does not lead on")
		}
		if err != nil {
			return nil, &httpapi.TransportError{Method: http.MethodGet, URL: address, Sent: true, Err: err}
		}
		all = append(all, objects...)
		if next == "" {
			return all, nil
		}
		seen[next] = true
		query.Set("continue", next)
	}
}

func parsePage(reply *httpapi.Reply) (objects []json.RawMessage, next string, err error) {
	fields, err := reply.Fields()
	if err != nil {
		return nil, "", err
	}
	var metadata struct {
		Continue string `json:"continue"`
	}
	if fields["metadata"] != nil && httpapi.Decode(fields["metadata"], &metadata) != nil {
		return nil, "", errors.New("the reply's metadata cannot be read")
	}
	// Some aggregated servers write an empty list as null.
	if fields["items"].Kind() == 'n' {
		return nil, metadata.Continue, nil
	}
	objects, err = httpapi.Objects(fields["items"])
	return objects, metadata.Continue, err
}

func (c *Client) address(ctx context.Context, resource Resource, namespace string, segments ...string) (string, error) {
	resource, err := c.Resolve(ctx, resource)
	if err != nil {
		return "", err
	}
	parts := []string{"apis", resource.Group, resource.Version}
	if resource.Group == "" {
		parts = []string{"api", resource.Version}
	}
	if namespace != "" {
		parts = append(parts, "namespaces", namespace)
	}
	parts = append(append(parts, resource.Name), segments...)
	for i, part := range parts {
		if part == "" || len(rest.IsValidPathSegmentName(part)) > 0 {
			return "", fmt.Errorf("%q is not a valid name in Kubernetes", part)
		}
		parts[i] = url.PathEscape(part)
	}
	return c.server + "/" + strings.Join(parts, "/"), nil
}
