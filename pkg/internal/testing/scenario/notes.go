package scenario

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

type object = testcloud.Object

// lab notes every write that passes the proxy, so that restore undoes these and nobody else's.
type lab struct {
	*testcloud.Cloud
	t testing.TB

	mu        sync.Mutex
	restoring bool
	// made and before are keyed by the paths that Call takes; touched keeps their order.
	made       map[string]bool
	before     map[string]*original
	touched    []string
	interfaces [][2]string
	// recreated is set once restore has had to create a Kubernetes object anew.
	recreated bool
}

// original is something that existed before the test, and the fields written since.
type original struct {
	object object
	fields []string
}

var apiVersionPrefix = regexp.MustCompile(`^/(v2(\.0)?/lbaas|v2\.[01](/[0-9a-f]{32})?|v3(/[0-9a-f]{32})?)`)

func isCluster(path string) bool {
	return strings.HasPrefix(path, "alpha") || strings.HasPrefix(path, "beta")
}

func decode(data []byte) object {
	var o object
	_ = json.Unmarshal(data, &o)
	return o
}

// unwrapped is the one object that an OpenStack body wraps.
func unwrapped(body object) (string, object) {
	for key := range body {
		if inner := body.Object(key); inner != nil {
			return key, inner
		}
	}
	return "", nil
}

func (l *lab) noting(service string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !(testcloud.Request{Service: service, Method: r.Method, Path: r.URL.Path}).IsWrite() {
			next.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		path := service + apiVersionPrefix.ReplaceAllString(r.URL.Path, "")
		if !l.noteBefore(r.Method, path, decode(body)) {
			l.t.Errorf("%s %s: refused, because the test did not make it and could not put it back", r.Method, path)
			http.Error(w, "refused by the test harness", http.StatusForbidden)
			return
		}
		// A client that gives up must not hide what its request made.
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r.WithContext(context.WithoutCancel(r.Context())))
		if reply.Code < http.StatusMultipleChoices {
			l.noteAfter(r.Method, path, decode(reply.Body.Bytes()))
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes())
	})
}

// noteBefore saves what a write is about to change, and reports whether it can be undone.
func (l *lab) noteBefore(method, path string, body object) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.restoring {
		return true
	}
	if isCluster(path) {
		if method != http.MethodPost {
			l.save(strings.TrimSuffix(strings.TrimSuffix(path, "/status"), "/approval"))
		}
		return true
	}
	parts := append(strings.SplitN(path, "/", 4), "", "")
	collection, target, action := parts[1], strings.Join(parts[:3], "/"), parts[3]
	if parts[2] == "" || l.made[target] || parts[0] == testcloud.LoadBalancer && collection != "loadbalancers" {
		return true
	}
	saved := l.save(target)
	if saved == nil {
		return true
	}
	_, current := unwrapped(saved.object)
	switch {
	case method == http.MethodDelete && action == "":
		// Neutron itself keeps the seeded networks, subnets and routers, which are in use.
		return slices.Contains([]string{"security-group-rules", "networks", "subnets", "routers"}, collection) ||
			collection == "ports" && l.made["network/networks/"+current.Text("network_id")]
	case action == "remove_router_interface":
		return l.made["network/subnets/"+body.Text("subnet_id")] || l.made["network/ports/"+body.Text("port_id")]
	case strings.HasPrefix(action, "tags"):
		saved.fields = append(saved.fields, "tags")
	case method == http.MethodPut:
		_, fields := unwrapped(body)
		saved.fields = slices.AppendSeq(saved.fields, maps.Keys(fields))
	}
	return true
}

func (l *lab) save(path string) *original {
	if l.before[path] == nil && !l.made[path] {
		if response := l.read(path); response.Status == http.StatusOK {
			l.before[path] = &original{object: response.Body}
			l.touched = append(l.touched, path)
		}
	}
	return l.before[path]
}

func (l *lab) noteAfter(method, path string, reply object) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.restoring {
		return
	}
	if router, added := strings.CutSuffix(path, "/add_router_interface"); added {
		l.interfaces = append(l.interfaces, [2]string{router, reply.Text("port_id")})
	}
	if method != http.MethodPost {
		return
	}
	_, single := unwrapped(reply)
	ids := []string{single.Text("id")}
	if isCluster(path) {
		ids = []string{reply.Text("metadata.name")}
	} else {
		for key := range reply {
			for _, item := range reply.Objects(key) {
				ids = append(ids, item.Text("id"))
			}
		}
	}
	for _, id := range ids {
		if created := path + "/" + id; id != "" && l.before[created] == nil && !l.made[created] {
			l.made[created] = true
			l.touched = append(l.touched, created)
		}
	}
}
