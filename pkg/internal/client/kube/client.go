// Package kube reads and patches Kubernetes objects through client-go, and leaves them as raw JSON.
// Its errors are those of package httpapi.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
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
	// server is the address without what may hold a secret: a user, a password and a query.
	server     string
	rest       rest.Interface
	transport  *httpapi.Transport
	discovered atomic.Pointer[discovered]
}

// New makes no request.
func New(config *rest.Config, limits httpapi.Limits) (*Client, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	authenticating, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	if config.Timeout > 0 {
		limits.RequestTimeout = config.Timeout
	}
	c := &Client{transport: httpapi.NewTransport(authenticating, limits, nil)}
	restClient, err := rest.UnversionedRESTClientForConfigAndClient(&rest.Config{
		Host: server.String(), QPS: -1, WarningHandler: rest.NoWarnings{},
		ContentConfig: rest.ContentConfig{ContentType: "application/json", NegotiatedSerializer: scheme.Codecs.WithoutConversion()},
	}, httpapi.NewClient(repeatAfter401{c.transport}))
	if err != nil {
		return nil, err
	}
	server.User, server.RawQuery, server.Fragment = nil, "", ""
	c.server, c.rest = strings.TrimRight(server.String(), "/"), withoutRetries{restClient}
	c.ForgetDiscovery()
	return c, nil
}

// repeatAfter401 sends a refused request once more. A credential plugin renews its token after a 401, but does not repeat the request.
type repeatAfter401 struct{ next http.RoundTripper }

func (r repeatAfter401) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		return r.next.RoundTrip(request)
	}
	return response, err
}

// withoutRetries leaves retries to the transport. client-go would also repeat a write after a 5xx, which may have taken effect.
type withoutRetries struct{ rest.Interface }

func (w withoutRetries) Verb(verb string) *rest.Request { return w.Interface.Verb(verb).MaxRetries(0) }
func (w withoutRetries) Get() *rest.Request             { return w.Verb(http.MethodGet) }

// Server returns the API server's address, fit for a message.
func (c *Client) Server() string { return c.server }

// ClockOffset returns how far the API server's clock is ahead of this machine's, once the server has answered.
func (c *Client) ClockOffset() (time.Duration, bool) { return c.transport.ClockOffset() }

// CloseIdleConnections leaves the client usable.
func (c *Client) CloseIdleConnections() { c.transport.CloseIdleConnections() }

// Get reads one object. The namespace is empty for a kind that has none.
func (c *Client) Get(ctx context.Context, resource Resource, namespace, name string) (json.RawMessage, error) {
	request, err := c.request(ctx, http.MethodGet, resource, namespace, name)
	if err != nil {
		return nil, err
	}
	return request.object(ctx)
}

// Exists fails as Get does. It asks for the metadata alone, so that the server does not send a Secret's data.
func (c *Client) Exists(ctx context.Context, resource Resource, namespace, name string) error {
	request, err := c.request(ctx, http.MethodGet, resource, namespace, name)
	if err != nil {
		return err
	}
	request.SetHeader("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1")
	_, err = request.object(ctx)
	return err
}

// PatchType is the media type of a patch.
type PatchType types.PatchType

// A MergePatch that holds metadata.resourceVersion, or a JSONPatch with a test, fails if the object has changed.
const (
	MergePatch = PatchType(types.MergePatchType)
	JSONPatch  = PatchType(types.JSONPatchType)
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
	segments := []string{patch.Name}
	if patch.Subresource != "" {
		segments = append(segments, patch.Subresource)
	}
	request, err := c.request(ctx, http.MethodPatch, patch.Resource, patch.Namespace, segments...)
	if err != nil {
		return nil, err
	}
	return request.write(ctx, string(patch.Type), patch.Body)
}

// Create makes an object, and returns it as the server stored it.
func (c *Client) Create(ctx context.Context, resource Resource, namespace string, object any) (json.RawMessage, error) {
	request, err := c.request(ctx, http.MethodPost, resource, namespace)
	if err != nil {
		return nil, err
	}
	return request.write(ctx, "application/json", object)
}

// Delete removes an object. One that is already gone is no error.
func (c *Client) Delete(ctx context.Context, resource Resource, namespace, name string, options metav1.DeleteOptions) error {
	request, err := c.request(ctx, http.MethodDelete, resource, namespace, name)
	if err != nil {
		return err
	}
	if _, err = request.write(ctx, "application/json", options); httpapi.IsGone(err) {
		return nil
	}
	return err
}

// request is one of client-go's requests, with its method for messages.
type request struct {
	*rest.Request
	method string
}

func (c *Client) request(ctx context.Context, method string, resource Resource, namespace string, segments ...string) (request, error) {
	resource, err := c.Resolve(ctx, resource)
	if err != nil {
		return request{}, err
	}
	parts := []string{"apis", resource.Group, resource.Version}
	if resource.Group == "" {
		parts = []string{"api", resource.Version}
	}
	if namespace != "" {
		parts = append(parts, "namespaces", namespace)
	}
	parts = append(append(parts, resource.Name), segments...)
	for _, part := range parts {
		if part == "" || len(rest.IsValidPathSegmentName(part)) > 0 {
			return request{}, fmt.Errorf("%q is not a valid name in Kubernetes", part)
		}
	}
	return request{c.rest.Verb(method).AbsPath("/"+strings.Join(parts, "/")).SetHeader("Accept", "application/json"), method}, nil
}

func (r request) write(ctx context.Context, contentType string, body any) (json.RawMessage, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	r.SetHeader("Content-Type", contentType).Body(encoded)
	return r.object(ctx)
}

func (r request) object(ctx context.Context) (json.RawMessage, error) {
	body, err := r.send(ctx)
	if err != nil {
		return nil, err
	}
	fields, err := httpapi.Fields(body)
	if err == nil && fields["metadata"].Kind() != '{' {
		err = errors.New("the reply is not a Kubernetes object")
	}
	if err != nil {
		return nil, r.badReply(err)
	}
	return body, nil
}

func (r request) send(ctx context.Context) ([]byte, error) {
	body, err := r.DoRaw(ctx)
	return body, translate(err, r.method, r.URL().String(), body)
}

// badReply is a lost reply: the server has acted, but what it said is unknown.
func (r request) badReply(err error) error {
	return &httpapi.TransportError{Method: r.method, URL: r.URL().String(), Sent: true, Err: err}
}

// translate turns an error of client-go into one of package httpapi.
func translate(err error, method, address string, body []byte) error {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		translated := httpapi.NewStatusError(method, address, int(refusal.Status().Code), nil, body)
		seconds, _ := apierrors.SuggestsClientDelay(refusal)
		translated.RetryAfter = time.Duration(seconds) * time.Second
		return translated
	}
	return httpapi.Unwrap(err)
}
