// Package testcloud gives a test an OpenStack cloud and Kubernetes clusters.
//
// Start serves them from memory, answering as the services of testdata/lab do.
// Front puts the same request log and fault hook before real services.
package testcloud

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The OpenStack services, as Request.Service and the paths of Call name them.
// A Kubernetes cluster goes by its context name.
const (
	Identity     = "identity"
	Network      = "network"
	Compute      = "compute"
	LoadBalancer = "load-balancer"
	Volume       = "volume"
	Image        = "image"
)

var openStackServices = []string{Identity, Network, Compute, LoadBalancer, Volume, Image}

// Options shape a cloud served from memory. The zero value is the seeded lab.
type Options struct {
	// Recorded names a directory of testdata/recorded to start from.
	Recorded string
	// Snapshot is a snapshot document to start from; its cluster is served as alpha.
	Snapshot []byte
	// PageSize caps every list, as an operator's pagination limit does.
	PageSize int
	// NoOctavia and NoCinder leave a service out of the catalog.
	NoOctavia, NoCinder bool
	// NoAtomicRoutes makes add_extraroutes and remove_extraroutes unknown actions.
	NoAtomicRoutes bool
	// UnlistedAtomicRoutes keeps the calls but drops the extension, as stock Zed with OVN does.
	UnlistedAtomicRoutes bool
	// HideForeignPorts is Neutron's enforce_new_defaults: other projects' ports are
	// removed after a page is cut, and a page made short by that has no next link.
	HideForeignPorts bool
	// Quotas holds limits by name, such as port, security_group_rule or instances.
	Quotas map[string]int
	// MaxRoutes defaults to Neutron's 30 per router.
	MaxRoutes int
	// PendingRequests is how many Octavia requests see a change as PENDING_*. Default 1.
	PendingRequests int
	// ProbeLetter, if set, has a stand-in for the kubelets run the pods of `probe` at once. It gives the
	// letter of each connection that a node tries, such as "tcp 10.96.0.1 443": p for passed, or l for lost.
	ProbeLetter func(node, connection string) string `json:"-"`
}

// Cloud is a running cloud with its clusters.
type Cloud struct {
	// CloudsYAML and Kubeconfig are files with the lab's cloud and context names.
	CloudsYAML, Kubeconfig string

	t       testing.TB
	servers map[string]*httptest.Server
	closing chan struct{}
	fake    *fake

	mu       sync.Mutex
	requests []*Request
	hook     Hook
	sessions map[string]session
}

// Request is one request made by the code under test.
type Request struct {
	Service, Method, Path string
	Query                 url.Values
	Header                http.Header
	Body                  []byte
	// Status is 0 until a reply is sent.
	Status int
}

// IsWrite reports whether the request could change anything. Logging in does not.
func (r Request) IsWrite() bool {
	return r.Method != http.MethodGet && r.Method != http.MethodHead && r.Service != Identity &&
		!strings.HasSuffix(r.Path, "reviews")
}

// String gives "METHOD service /path?query".
func (r Request) String() string {
	return r.Method + " " + r.Service + " " + (&url.URL{Path: r.Path, RawQuery: r.Query.Encode()}).String()
}

// Start serves a cloud from memory until the test ends.
func Start(t testing.TB, options Options) *Cloud {
	t.Helper()
	c := newCloud(t)
	f, err := newFake(options, c.URL)
	if err != nil {
		t.Fatal(err)
	}
	c.fake = f
	c.serve(f.handlers(), applicationCredentialID)
	return c
}

// Front serves the given handlers, by service or context name, until the test ends.
// The function receives the fronts' addresses, which are known once requests arrive.
func Front(t testing.TB, credentialID string, handlers func(c *Cloud) map[string]http.Handler) *Cloud {
	t.Helper()
	c := newCloud(t)
	c.serve(handlers(c), credentialID)
	return c
}

func newCloud(t testing.TB) *Cloud {
	return &Cloud{t: t, servers: map[string]*httptest.Server{}, closing: make(chan struct{}), sessions: map[string]session{}}
}

func (c *Cloud) serve(handlers map[string]http.Handler, credentialID string) {
	c.t.Helper()
	for name, handler := range handlers {
		server := httptest.NewUnstartedServer(c.observe(name, handler))
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		if slices.Contains(openStackServices, name) {
			server.Start()
		} else {
			// client-go sends a token only over TLS.
			server.StartTLS()
		}
		c.servers[name] = server
	}
	c.writeConfigs(credentialID)
	c.t.Cleanup(func() {
		close(c.closing)
		for _, server := range c.servers {
			server.Close()
		}
	})
}

// URL is the scheme and host of a service or cluster.
func (c *Cloud) URL(service string) string { return c.servers[service].URL }

// Env returns the NAME=value settings that point the plugin at cloud lab and context alpha.
func (c *Cloud) Env() []string {
	return []string{"OS_CLIENT_CONFIG_FILE=" + c.CloudsYAML, "OS_CLOUD=lab", "KUBECONFIG=" + c.Kubeconfig}
}

// Setenv applies Env to this process, for a test that is not parallel.
func (c *Cloud) Setenv() {
	for _, setting := range c.Env() {
		name, value, _ := strings.Cut(setting, "=")
		c.t.Setenv(name, value)
	}
}

// Requests returns what was requested since the last ResetLog. Call and its helpers are left out.
func (c *Cloud) Requests() []Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	requests := make([]Request, len(c.requests))
	for i, request := range c.requests {
		requests[i] = *request
	}
	return requests
}

// Writes returns the Requests that could change something.
func (c *Cloud) Writes() []Request {
	return slices.DeleteFunc(c.Requests(), func(r Request) bool { return !r.IsWrite() })
}

// ResetLog forgets the requests made so far.
func (c *Cloud) ResetLog() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests = nil
}

// Intercept shows every logged request to hook, from many goroutines at once. Nil removes it.
// The hook may use Call, for instance to play another writer.
func (c *Cloud) Intercept(hook Hook) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hook = hook
}

func (c *Cloud) observe(service string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.UserAgent() == ownAgent {
			next.ServeHTTP(w, r)
			return
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		request := Request{Service: service, Method: r.Method, Path: r.URL.Path, Query: r.URL.Query(), Header: r.Header.Clone(), Body: body}
		logged := request
		c.mu.Lock()
		c.requests = append(c.requests, &logged)
		hook := c.hook
		c.mu.Unlock()

		w = statusWriter{w, func(status int) {
			c.mu.Lock()
			defer c.mu.Unlock()
			logged.Status = status
		}}
		if hook != nil {
			if fault := hook(request); fault != nil {
				fault(Exchange{Writer: w, Request: r, Next: next, service: service, closing: c.closing})
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

type statusWriter struct {
	http.ResponseWriter
	record func(int)
}

func (w statusWriter) WriteHeader(status int) {
	w.record(status)
	w.ResponseWriter.WriteHeader(status)
}
