package testcloud

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// fake is the state of a cloud served from memory. One lock covers all of it.
type fake struct {
	Options
	url func(service string) string

	mu       sync.Mutex
	store    store
	clusters map[string]*cluster
	projects map[string]string
	tokens   map[string]caller
	pending  []*pendingChange
	serial   int
}

// call is an authenticated request to an OpenStack service.
type call struct {
	*http.Request
	caller
	service string
	path    []string
	query   url.Values
	body    Object
}

func newFake(options Options, address func(string) string) (*fake, error) {
	options.MaxRoutes = cmp.Or(options.MaxRoutes, 30)
	options.PendingRequests = cmp.Or(options.PendingRequests, 1)
	f := &fake{
		Options: options, url: address, store: store{}, tokens: map[string]caller{},
		clusters: map[string]*cluster{"alpha": newCluster(), "beta": newCluster()},
		projects: map[string]string{"lab": strings.Repeat("1", 32), "admin": strings.Repeat("a", 32), "service": strings.Repeat("5", 32)},
	}
	return f, f.seed()
}

func (f *fake) handlers() map[string]http.Handler {
	handlers := map[string]http.Handler{}
	for service, serve := range map[string]func(call) reply{Network: f.neutron, Compute: f.nova, LoadBalancer: f.octavia, Volume: f.cinder, Image: f.glance} {
		handlers[service] = f.locked(func(_ http.Header, r *http.Request, data []byte) reply {
			if versions, found := f.versions(service, strings.Trim(r.URL.Path, "/")); found {
				return versions
			}
			return serve(f.accept(service, r, data))
		})
	}
	handlers[Identity] = f.locked(f.keystone)
	for name, cluster := range f.clusters {
		handlers[name] = f.locked(func(_ http.Header, r *http.Request, data []byte) reply { return f.kubernetes(cluster, r, data) })
	}
	return handlers
}

func (f *fake) locked(serve func(http.Header, *http.Request, []byte) reply) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		f.mu.Lock()
		result := answer(func() reply { return serve(w.Header(), r, data) })
		var body []byte
		if text, isPlain := result.body[plainText].(string); isPlain {
			body = []byte(text)
		} else if result.body != nil {
			body = encode(result.body)
			w.Header().Set("Content-Type", "application/json")
		}
		f.mu.Unlock()
		w.WriteHeader(result.status)
		_, _ = w.Write(body)
	})
}

func (f *fake) accept(service string, r *http.Request, data []byte) call {
	who, known := f.tokens[r.Header.Get("X-Auth-Token")]
	if !known {
		refuse(unauthorized(service))
	}
	if len(r.RequestURI) > 8192 {
		refuse(reply{status: http.StatusRequestURITooLong})
	}
	c := call{Request: r, caller: who, service: service, path: strings.Split(strings.Trim(r.URL.Path, "/"), "/"), query: r.URL.Query()}
	if len(data) > 0 {
		var err error
		if c.body, err = decode(data); err != nil {
			c.fail(http.StatusBadRequest, "Malformed JSON in request body.")
		}
	}
	if r.Method != http.MethodGet && !who.writes() {
		refuse(forbidden(service, r))
	}
	return c
}

func (c call) fail(status int, format string, args ...any) {
	refuse(serviceError(c.service, status, format, args...))
}

func (c call) unknownPath() reply {
	return serviceError(c.service, http.StatusNotFound, "The resource could not be found.")
}

// strip removes the first of the prefixes that the path has, and refuses a path with none.
func (c *call) strip(prefixes ...string) {
	for _, prefix := range prefixes {
		segments := strings.Split(prefix, "/")
		if len(c.path) > len(segments) && slices.Equal(c.path[:len(segments)], segments) {
			c.path = c.path[len(segments):]
			return
		}
	}
	refuse(c.unknownPath())
}

// is matches "METHOD a/*/b", where * is any one segment.
func (c call) is(pattern string) bool {
	method, path, _ := strings.Cut(pattern, " ")
	return c.Method == method && slices.EqualFunc(strings.Split(path, "/"), c.path, func(want, got string) bool {
		return want == "*" || want == got
	})
}

// fields is the object that a request body wraps in key.
func (c call) fields(key string) Object {
	fields := c.body.Object(key)
	if fields == nil {
		c.fail(http.StatusBadRequest, "Unable to find '%s' in request body", key)
	}
	return fields
}

func (c call) owns(o Object) bool { return c.admin() || projectOf(o) == c.project }

func projectOf(o Object) string {
	return cmp.Or(text(o["project_id"]), text(o["tenant_id"]), text(o["os-vol-tenant-attr:tenant_id"]), text(o["os-extended-snapshot-attributes:project_id"]))
}

// newID gives UUIDs that are the same on every run and in no particular order.
func (f *fake) newID() string {
	f.serial++
	return uuidOf(fmt.Sprint(f.serial))
}

func uuidOf(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	sum[6], sum[8] = sum[6]&0x0f|0x40, sum[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

// Each service writes times its own way.
const (
	zonedTime   = "2006-01-02T15:04:05Z"
	octaviaTime = "2006-01-02T15:04:05"
	cinderTime  = "2006-01-02T15:04:05.000000"
)

func now(layout string) string { return time.Now().UTC().Format(layout) }

func (f *fake) quota(name string) int {
	if limit, set := f.Quotas[name]; set {
		return limit
	}
	return -1
}

func (f *fake) versions(service, path string) (reply, bool) {
	version := func(id, status, suffix string) Object {
		return Object{"id": id, "status": status, "links": []Object{{"rel": "self", "href": f.url(service) + suffix}}}
	}
	compute := version("v2.1", "CURRENT", "/v2.1/").withDefaults(Object{"version": fmt.Sprintf("2.%d", newestMicroversion), "min_version": "2.1"})
	volume := version("v3.0", "CURRENT", "/v3/").withDefaults(Object{"version": "3.70", "min_version": "3.0"})
	switch service + "/" + path {
	case Network + "/":
		return ok("versions", []Object{version("v2.0", "CURRENT", "/v2.0/")}), true
	case Compute + "/":
		return ok("versions", []Object{compute}), true
	case Compute + "/v2.1":
		return ok("version", compute), true
	case Volume + "/":
		return reply{http.StatusMultipleChoices, Object{"versions": []Object{volume}}}, true
	case Volume + "/v3":
		return ok("versions", []Object{volume}), true
	case LoadBalancer + "/":
		var versions []Object
		for minor := range 26 {
			versions = append(versions, version(fmt.Sprintf("v2.%d", minor), "SUPPORTED", "/v2"))
		}
		return ok("versions", append(versions, version("v2.26", "CURRENT", "/v2"))), true
	}
	return reply{}, false
}
