// Package openstack reads and writes OpenStack objects through gophercloud, which logs in, renews the token and sends.
// Objects stay raw JSON, because gophercloud's structs lose the difference between null and zero.
// Its errors are those of package httpapi.
package openstack

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

// Config says how to reach one project.
type Config struct {
	// Origin names where the settings came from, for messages: `cloud "lab" in /etc/openstack/clouds.yaml`.
	Origin string
	Auth   gophercloud.AuthOptions
	// OIDC, if set, logs in at an identity provider. Auth then has only the address, the project and any user.
	OIDC   *OIDC
	Region string
	// Interfaces are tried in order. Each is public (the default), internal or admin.
	Interfaces []string
	// Endpoints holds the settings of single services, by official name.
	Endpoints map[Service]Endpoint
	TLS       *tls.Config

	// MoreServices are located beside the four that the built-in rules use.
	MoreServices []Service
	// Gates, if set, makes all clients of one cloud share each service's bound on requests.
	Gates *httpapi.Gates
	// Passwords, if set, keeps a password that Keystone has refused from being sent again.
	Passwords *Passwords
}

func (c Config) services() []Service {
	all := []Service{Network, Compute, LoadBalancer, Volume}
	for _, service := range c.MoreServices {
		all = append(all, service.Official())
	}
	return all
}

// Project is the scope of a token.
type Project struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Client is safe for concurrent use.
type Client struct {
	provider   gophercloud.ProviderClient
	keystone   keystone
	transports map[Service]*httpapi.Transport
	endpoints  map[Service]string
	region     string
	// token is the latest token, for its project, roles and catalog.
	token atomic.Pointer[token]
	// refusal is set when Keystone has refused to renew the token. Asking again for each request could lock the account.
	refusal atomic.Pointer[error]
}

// Connect logs in and finds the services, in one request. Limits apply to each service apart.
func Connect(ctx context.Context, config Config, limits httpapi.Limits) (*Client, error) {
	network := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}).DialContext,
		TLSClientConfig:     config.TLS.Clone(),
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 32,
		// Under Apache's 5 s, so that a write seldom meets a connection that is being closed.
		IdleConnTimeout: 4 * time.Second,
	}
	c := &Client{keystone: newKeystone(config, network, limits), transports: map[Service]*httpapi.Transport{}}
	token, err := c.keystone.logIn(ctx)
	if err != nil {
		return nil, err
	}
	if c.region, c.endpoints, err = locateServices(token, config); err != nil {
		return nil, err
	}
	for service := range c.endpoints {
		api := strings.Join([]string{c.keystone.root, c.region, string(service)}, " ")
		c.transports[service] = httpapi.NewTransport(network, limits, config.Gates.For(api, limits))
	}
	c.provider.UseTokenLock()
	c.provider.HTTPClient, c.provider.ReauthFunc = *httpapi.NewClient(byService(c.transports)), c.renewToken
	c.use(token)
	return c, nil
}

// byService sends a request through the transport of the service that its context names.
type byService map[Service]*httpapi.Transport

type serviceKey struct{}

func (b byService) RoundTrip(request *http.Request) (*http.Response, error) {
	return b[request.Context().Value(serviceKey{}).(Service)].RoundTrip(request)
}

func (c *Client) use(t *token) {
	c.token.Store(t)
	c.provider.SetToken(t.id)
}

// renewToken is called by gophercloud after a 401, once for all the requests that the old token failed.
func (c *Client) renewToken(ctx context.Context) error {
	if refusal := c.refusal.Load(); refusal != nil {
		return *refusal
	}
	renewed, err := c.keystone.requestToken(ctx, c.keystone.auth)
	if err == nil && renewed.Project.ID != c.Project().ID {
		err = errors.New("the new token is for another project")
	}
	if err == nil {
		c.use(renewed)
		return nil
	}
	// Not wrapped: Keystone's status would be taken for the service's.
	failure := fmt.Errorf("the token was rejected and could not be renewed (%s); check the credentials of %s", err.Error(), c.keystone.origin)
	if httpapi.Status(err)/100 == 4 {
		c.refusal.Store(&failure)
	}
	return failure
}

// AllowRenewal lets the client ask Keystone for a token again after a refusal.
func (c *Client) AllowRenewal() { c.refusal.Store(nil) }

// CloseIdleConnections leaves the client usable. All services share Keystone's pool of connections.
func (c *Client) CloseIdleConnections() { c.keystone.http.CloseIdleConnections() }

// Project returns the project that the token is for.
func (c *Client) Project() Project { return c.token.Load().Project }

// UserID returns the ID of the token's user.
func (c *Client) UserID() string { return c.token.Load().User.ID }

// Roles returns the names of the token's roles, sorted.
func (c *Client) Roles() []string {
	var names []string
	for _, role := range c.token.Load().Roles {
		names = append(names, role.Name)
	}
	slices.Sort(names)
	return names
}

// ServiceTypes returns the types in the catalog, sorted.
func (c *Client) ServiceTypes() []string {
	var types []string
	for _, entry := range c.token.Load().Catalog {
		types = append(types, entry.Type)
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// Region returns the region of the servers, which is the catalog's only region if none was named.
func (c *Client) Region() string { return c.region }

// Has reports whether the cloud offers a service.
func (c *Client) Has(service Service) bool { return c.endpoints[service] != "" }

// ClockOffsets returns how far each service's clock is ahead of this machine's. A service that has not answered is left out.
func (c *Client) ClockOffsets() map[string]time.Duration {
	offsets := map[string]time.Duration{}
	for service, transport := range c.transports {
		if offset, known := transport.ClockOffset(); known {
			offsets[string(service)] = offset
		}
	}
	return offsets
}

// Now returns the time on the clock of the service that is furthest ahead, so that one slow clock cannot shorten a quarantine.
func (c *Client) Now() time.Time {
	offsets := slices.Collect(maps.Values(c.ClockOffsets()))
	if len(offsets) == 0 {
		return time.Now()
	}
	return time.Now().Add(slices.Max(offsets))
}

// Request is one call to a service.
type Request struct {
	Service Service
	Method  string
	// Path starts below the service's version: "ports/ID", "lbaas/loadbalancers", "servers/detail". Build it with Path.
	Path   string
	Query  url.Values
	Header http.Header
	// Body is sent as JSON unless it is nil.
	Body any
}

// Path joins segments, escaped so that an ID from an annotation or a plan cannot name another resource.
func Path(collection string, segments ...string) string {
	parts := []string{collection}
	for _, segment := range segments {
		parts = append(parts, url.PathEscape(segment))
	}
	return strings.Join(parts, "/")
}

// Do makes one call and returns the reply's body. A write is sent again only after a 401, which
// changes nothing; after any other error, httpapi.MayHaveApplied says whether to look first.
func (c *Client) Do(ctx context.Context, request Request) (json.RawMessage, error) {
	if version := request.Service.info().Microversion; version != nil && request.Method == http.MethodGet && request.Header == nil {
		versioned := request
		versioned.Header = version
		if body, err := c.send(ctx, versioned); httpapi.Status(err) != http.StatusNotAcceptable {
			return body, err
		}
	}
	return c.send(ctx, request)
}

// Get reads one object, which the reply wraps in key: Get(ctx, Network, Path("ports", id), "port").
func (c *Client) Get(ctx context.Context, service Service, path, key string) (json.RawMessage, error) {
	return c.Object(ctx, Request{Service: service, Method: http.MethodGet, Path: path}, key)
}

// Object is Do for a reply that wraps one object in key.
func (c *Client) Object(ctx context.Context, request Request, key string) (json.RawMessage, error) {
	body, err := c.Do(ctx, request)
	if err != nil {
		return nil, err
	}
	fields, err := httpapi.Fields(body)
	if err == nil && fields[key].Kind() != '{' {
		err = fmt.Errorf("the reply has no %q", key)
	}
	if err != nil {
		return nil, c.badReply(request, err)
	}
	return json.RawMessage(fields[key]), nil
}

// badReply is a lost reply: the server has acted, but what it said is unknown.
func (c *Client) badReply(request Request, err error) error {
	return &httpapi.TransportError{Method: request.Method, URL: c.endpoints[request.Service] + "/" + request.Path, Sent: true, Err: err}
}

// successes replaces gophercloud's list for each method, by which a PUT that is answered with 200 has failed.
var successes = []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNonAuthoritativeInfo, http.StatusNoContent}

func (c *Client) send(ctx context.Context, request Request) ([]byte, error) {
	address, err := c.address(request)
	if err != nil {
		return nil, err
	}
	options := &gophercloud.RequestOpts{JSONBody: request.Body, OkCodes: successes, KeepResponseBody: true, MoreHeaders: map[string]string{}}
	for name, values := range request.Header {
		options.MoreHeaders[name] = strings.Join(values, ", ")
	}
	response, err := c.provider.Request(context.WithValue(ctx, serviceKey{}, request.Service), request.Method, address, options)
	if err != nil {
		return nil, c.token.Load().byAccessRules(request.Service, translate(err, func(body []byte) []byte {
			return bytes.ReplaceAll(body, []byte(c.provider.Token()), []byte("[redacted]"))
		}))
	}
	defer func() { _ = response.Body.Close() }()
	return httpapi.Body(response), nil
}

func (c *Client) address(request Request) (string, error) {
	if !c.Has(request.Service) {
		return "", fmt.Errorf("the cloud's catalog has no %s service in region %q", request.Service, c.region)
	}
	// An empty ID would address the whole collection, and some servers decode a slash before they route.
	for segment := range strings.SplitSeq(request.Path, "/") {
		if segment == "" || segment == "." || segment == ".." || strings.Contains(segment, "%2F") {
			return "", fmt.Errorf("%q is not the path of a resource", request.Path)
		}
	}
	address := c.endpoints[request.Service] + "/" + request.Path
	if query := request.Query.Encode(); query != "" {
		address += "?" + query
	}
	return address, nil
}

// translate turns an error of gophercloud into one of package httpapi. A server may echo the request, so its body passes withoutSecrets first.
func translate(err error, withoutSecrets func(body []byte) []byte) error {
	if failed, ok := errors.AsType[*gophercloud.ErrUnableToReauthenticate](err); ok {
		return failed.ErrReauth
	}
	if repeated, ok := errors.AsType[*gophercloud.ErrErrorAfterReauthentication](err); ok {
		err = repeated.ErrOriginal
	}
	if refusal, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		return httpapi.NewStatusError(refusal.Method, refusal.URL, refusal.Actual, refusal.ResponseHeader, withoutSecrets(refusal.Body))
	}
	return httpapi.Unwrap(err)
}
