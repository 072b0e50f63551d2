package kube

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

// serve answers by path and query, and gives 410 for anything else.
func serve(t *testing.T, replies map[string]string) (*Client, *atomic.Int64) {
	t.Helper()
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		body, _ := io.ReadAll(r.Body)
		reply, ok := replies[strings.TrimSpace(r.URL.RequestURI()+" "+r.Header.Get("Content-Type")+" "+string(body))]
		if w.Header().Set("Content-Type", "application/json"); !ok {
			w.WriteHeader(http.StatusGone)
		}
		fmt.Fprint(w, reply)
	}))
	t.Cleanup(server.Close)
	client, err := New(&rest.Config{Host: server.URL + "/k8s/clusters/c-1/"}, httpapi.Limits{Pause: time.Microsecond})
	if err != nil {
		t.Fatal(err)
	}
	return client, &requests
}

const root = "/k8s/clusters/c-1"

func TestList(t *testing.T) {
	const nodes, first = root + "/api/v1/nodes?", `{"metadata": {"continue": "x"}, "items": [{"a":1}]}`
	for name, tt := range map[string]struct {
		replies map[string]string
		want    string
	}{
		"pages":   {map[string]string{nodes + "limit=500": first, nodes + "continue=x&limit=500": `{"items": [{"b":2}]}`}, `[{"a":1} {"b":2}] <nil>`},
		"expired": {map[string]string{nodes + "limit=500": first, root + "/api/v1/nodes": `{"items": [{"c":3}]}`}, `[{"c":3}] <nil>`},
		"loop":    {map[string]string{nodes + "limit=500": first, nodes + "continue=x&limit=500": first}, "does not lead on"},
		"no list": {map[string]string{nodes + "limit=500": `{"kind": "Status"}`}, "holds no list"},
	} {
		client, _ := serve(t, tt.replies)
		list, err := client.List(t.Context(), Nodes, nil)
		if got := fmt.Sprintf("%s %v", list, err); !strings.Contains(got, tt.want) || err != nil && list != nil {
			t.Errorf("%s: got %s, want %s", name, got, tt.want)
		}
	}
}

func TestServedVersionIsChosenInFewRequests(t *testing.T) {
	client, requests := serve(t, map[string]string{
		root + "/api": `{"versions": ["v1"]}`,
		root + "/apis": `{"groups": [{"name": "g", "preferredVersion": {"version": "v2"}, "versions": [{"version": "v1"}, {"version": "v2"}]},
			{"name": "down", "versions": [{"version": "v1"}]}]}`,
		root + "/apis/g/v2": `{"resources": [{"name": "machines"}]}`,
		root + "/apis/g/v1": `{"resources": [{"name": "machines"}, {"name": "servers"}]}`,
	})
	for resource, want := range map[Resource]string{
		{Group: "g", Name: "machines"}: "v2", {Group: "g", Name: "servers"}: "v1", {Group: "g", Name: "others"}: "", {Group: "h", Name: "machines"}: "",
	} {
		if got, err := client.Resolve(t.Context(), resource); got.Version != want || errors.Is(err, ErrNotServed) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", resource, got.Version, err, want)
		}
	}
	if requests.Load() != 4 {
		t.Errorf("%d requests, want 4", requests.Load())
	}
	if _, err := client.Resolve(t.Context(), Resource{Group: "down", Name: "x"}); err == nil || errors.Is(err, ErrNotServed) {
		t.Errorf("a group that cannot be read gave %v", err)
	}
}

func TestPatch(t *testing.T) {
	client, requests := serve(t, map[string]string{root + `/apis/g/v1/namespaces/n/machines/m/status application/merge-patch+json {"a":1}`: `{"metadata": {}}`})
	patch := Patch{Resource: Resource{"g", "v1", "machines"}, Namespace: "n", Name: "m", Subresource: "status", Type: MergePatch, Body: map[string]int{"a": 1}}
	if _, err := client.Patch(t.Context(), patch); err != nil {
		t.Error(err)
	}
	for _, patch.Name = range []string{"", "..", "a/b"} {
		if _, err := client.Patch(t.Context(), patch); err == nil || requests.Load() != 1 {
			t.Errorf("the name %q was sent", patch.Name)
		}
	}
}

func TestAPasswordInTheServersAddressIsNotShown(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }))
	t.Cleanup(server.Close)
	client, err := New(&rest.Config{Host: strings.Replace(server.URL, "://", "://user:hunter2@", 1) + "?token=hunter2"}, httpapi.Limits{Pause: time.Microsecond})
	if err != nil {
		t.Fatal(err)
	}
	_, listErr := client.List(t.Context(), Nodes, nil)
	_, getErr := client.Get(t.Context(), Nodes, "", "a")
	_, discoveryErr := client.Resolve(t.Context(), Resource{Group: "g", Name: "r"})
	for _, shown := range []any{client.Server(), listErr, getErr, discoveryErr} {
		if text := fmt.Sprint(shown); !strings.Contains(text, server.URL) || strings.Contains(text, "hunter2") {
			t.Errorf("got %s, want the address %s", text, server.URL)
		}
	}
}

func TestARefusedTokenIsTriedOnceMore(t *testing.T) {
	for name, call := range map[string]func(*Client) error{
		"list": func(c *Client) error { _, err := c.List(t.Context(), Nodes, nil); return err },
		"patch": func(c *Client) error {
			_, err := c.Patch(t.Context(), Patch{Resource: Nodes, Name: "a", Type: MergePatch})
			return err
		},
		"discovery": func(c *Client) error { _, err := c.Resolve(t.Context(), Resource{Group: "g", Name: "r"}); return err },
	} {
		for refusals, refused := range map[int64]bool{1: false, 100: true} {
			var requests atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if requests.Add(1) <= refusals {
					w.WriteHeader(http.StatusUnauthorized)
				}
				fmt.Fprint(w, `{"metadata": {}, "items": [], "groups": [{"name": "other"}]}`)
			}))
			t.Cleanup(server.Close)
			client, err := New(&rest.Config{Host: server.URL}, httpapi.Limits{Pause: time.Microsecond})
			if err != nil {
				t.Fatal(err)
			}
			want := int64(2)
			if name == "discovery" && !refused {
				// Discovery reads /api and then /apis.
				want++
			}
			if err := call(client); (httpapi.Status(err) == http.StatusUnauthorized) != refused || requests.Load() != want {
				t.Errorf("%s, refused %d times: %v after %d requests", name, refusals, err, requests.Load())
			}
		}
	}
}

func TestAWriteIsNotRepeatedThoughTheServerAsksForIt(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusGatewayTimeout)
	}))
	t.Cleanup(server.Close)
	client, err := New(&rest.Config{Host: server.URL}, httpapi.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := client.Patch(t.Context(), Patch{Resource: Nodes, Name: "a", Type: MergePatch}); !httpapi.MayHaveApplied(err) || requests.Load() != 1 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}
