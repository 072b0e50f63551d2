package verbs

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Clients is what reads and writes go through. Package apply supplies them, so planning links no HTTP client.
type Clients struct {
	OpenStack Cloud
	// Cluster is nil where there is none. Management holds the Cluster API objects, and may be the cluster itself.
	Cluster, Management Cluster
}

// Cloud is one OpenStack project. A request that fails returns a *RequestError.
type Cloud interface {
	ProjectID() string
	Has(service Service) bool
	// Now is the latest time on the services' own clocks.
	Now() time.Time
	// Get and List unwrap the reply's key.
	Get(ctx context.Context, service Service, path, key string) (json.RawMessage, error)
	List(ctx context.Context, service Service, path, key string, query url.Values) ([]json.RawMessage, error)
	Do(ctx context.Context, request Request) (json.RawMessage, error)
}

// Service is an official OpenStack service type.
type Service string

const (
	networkService Service = "network"
	octaviaService Service = "load-balancer"
	volumeService  Service = "block-storage"
)

// Request is one write to OpenStack.
type Request struct {
	Service      Service
	Method, Path string
	Query        url.Values
	Header       http.Header
	// Body is sent as JSON unless it is nil.
	Body any
}

// pathOf escapes the segments, so that an ID from a plan cannot name another resource.
func pathOf(collection string, segments ...string) string {
	parts := []string{collection}
	for _, segment := range segments {
		parts = append(parts, url.PathEscape(segment))
	}
	return strings.Join(parts, "/")
}

// Cluster is one Kubernetes API. A request that fails returns a *RequestError.
type Cluster interface {
	Get(ctx context.Context, resource Resource, namespace, name string) (json.RawMessage, error)
	Patch(ctx context.Context, patch Patch) error
}

// Resource names a Kubernetes kind as the API's paths do. An empty Version means the one that the server prefers.
type Resource struct{ Group, Version, Name string }

// Patch is a JSON merge patch of one Kubernetes object.
type Patch struct {
	Resource                     Resource
	Namespace, Name, Subresource string
	Body                         any
}

// RequestError is a failed request, with what the verbs need to know about it.
type RequestError struct {
	Err error
	// Status is the HTTP status, or 0 without a reply. Type is the service's name for the error.
	Status int
	Type   string
	// Gone is set if the service says that the object does not exist, and NotServed if it has no such kind.
	Gone, NotServed bool
	// Lost is set if the connection failed, and may work the next time.
	Lost bool
	// MayHaveApplied is set if a write could still have taken effect.
	MayHaveApplied bool
}

func (e *RequestError) Error() string { return e.Err.Error() }
func (e *RequestError) Unwrap() error { return e.Err }

// failure is the zero value for an error that is not a request's.
func failure(err error) RequestError {
	if failed, ok := errors.AsType[*RequestError](err); ok {
		return *failed
	}
	return RequestError{}
}
