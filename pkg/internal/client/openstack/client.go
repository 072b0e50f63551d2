// Package openstack is an authenticated client for the services that the plugin reads and writes.
// Objects stay raw JSON, because typed structs lose the difference between null and zero.
// Errors are those of package httpapi.
package openstack

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

// Config says how to reach one project.
type Config struct {
	// Origin names where the settings came from, for messages: `cloud "lab" in /etc/openstack/clouds.yaml`.
	Origin string
	Auth   gophercloud.AuthOptions
	Region string
	// Interface is public (the default), internal or admin.
	Interface string
	// Overrides replaces a service's address in the catalog.
	Overrides map[Service]string
	TLS       *tls.Config
}

// Project is the scope of a token.
type Project struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Client is safe for concurrent use.
type Client struct {
	config    Config
	identity  *httpapi.Sender
	senders   map[Service]*httpapi.Sender
	endpoints map[Service]string
	project   Project
	region    string

	tokenLock sync.Mutex
	token     string
	// refusal is Keystone's last word on the credentials; asking again could lock the account.
	refusal error
}

// Connect authenticates and finds the services, in one request. Limits apply to each service apart.
func Connect(ctx context.Context, config Config, limits httpapi.Limits) (*Client, error) {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}).DialContext,
		TLSClientConfig:     config.TLS.Clone(),
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 32,
		// Under Apache's 5 s, so that a write seldom meets a connection that is being closed.
		IdleConnTimeout: 4 * time.Second,
	}
	c := &Client{config: config, identity: httpapi.NewSender(transport, limits), senders: map[Service]*httpapi.Sender{}}
	for _, service := range Services {
		c.senders[service] = httpapi.NewSender(transport, limits)
	}
	token, err := c.authenticate(ctx)
	if err != nil {
		return nil, err
	}
	c.token, c.project = token.id, token.Project
	if c.region, c.endpoints, err = locateServices(token, config); err != nil {
		return nil, err
	}
	return c, nil
}

// Project returns the project that the token is for.
func (c *Client) Project() Project { return c.project }

// Region returns the region in use, which is the catalog's only one if none was named.
func (c *Client) Region() string { return c.region }

// Has reports whether the cloud offers a service.
func (c *Client) Has(service Service) bool { return c.endpoints[service] != "" }

// ClockOffsets returns how far each service's clock is ahead of this machine's. A service that has not answered is left out.
func (c *Client) ClockOffsets() map[string]time.Duration {
	offsets := map[string]time.Duration{}
	for service, sender := range c.senders {
		if offset, known := sender.ClockOffset(); known {
			offsets[string(service)] = offset
		}
	}
	return offsets
}

// Now returns the time on the clock of the service that is furthest behind.
func (c *Client) Now() time.Time {
	offsets := slices.Collect(maps.Values(c.ClockOffsets()))
	if len(offsets) == 0 {
		return time.Now()
	}
	return time.Now().Add(slices.Min(offsets))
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
	reply, err := c.send(ctx, request)
	if err != nil {
		return nil, err
	}
	return reply.Body, nil
}

// Get reads one object, which the reply wraps in key: Get(ctx, Network, Path("ports", id), "port").
func (c *Client) Get(ctx context.Context, service Service, path, key string) (json.RawMessage, error) {
	return c.Object(ctx, Request{Service: service, Method: http.MethodGet, Path: path}, key)
}

// Object is Do for a reply that wraps one object in key.
func (c *Client) Object(ctx context.Context, request Request, key string) (json.RawMessage, error) {
	reply, err := c.send(ctx, request)
	if err != nil {
		return nil, err
	}
	fields, err := reply.Fields()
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

func (c *Client) send(ctx context.Context, request Request) (*httpapi.Reply, error) {
	outgoing, err := c.prepare(request)
	if err != nil {
		return nil, err
	}
	rejected := ""
	for {
		token, err := c.tokenOtherThan(ctx, rejected)
		if err != nil {
			return nil, err
		}
		outgoing.Header.Set("X-Auth-Token", token)
		reply, err := c.senders[request.Service].Send(ctx, outgoing)
		if httpapi.Status(err) != http.StatusUnauthorized || rejected != "" {
			return reply, err
		}
		rejected = token
	}
}

func (c *Client) prepare(request Request) (httpapi.Request, error) {
	outgoing := httpapi.Request{Method: request.Method, Header: http.Header{}}
	if !c.Has(request.Service) {
		return outgoing, fmt.Errorf("the cloud's catalog has no %s service in region %q", request.Service, c.region)
	}
	// An empty ID would address the whole collection, and some servers decode a slash before they route.
	for segment := range strings.SplitSeq(request.Path, "/") {
		if segment == "" || segment == "." || segment == ".." || strings.Contains(segment, "%2F") {
			return outgoing, fmt.Errorf("%q is not the path of a resource", request.Path)
		}
	}
	outgoing.URL = c.endpoints[request.Service] + "/" + request.Path
	if len(request.Query) > 0 {
		outgoing.URL += "?" + request.Query.Encode()
	}
	maps.Copy(outgoing.Header, request.Header)
	var err error
	if request.Body != nil {
		outgoing.Body, err = json.Marshal(request.Body)
	}
	return outgoing, err
}
