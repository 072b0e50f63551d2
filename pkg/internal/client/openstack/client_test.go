package openstack

import (
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

// stub is a cloud that misbehaves in ways that no real service can be made to.
type stub struct {
	*Client
	logins  atomic.Int64
	lockOut atomic.Bool
}

func connect(t *testing.T, service http.HandlerFunc) *stub {
	t.Helper()
	s := &stub{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/v3/auth/tokens" && s.lockOut.Load():
			s.logins.Add(1)
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/v3/auth/tokens":
			w.Header().Set("X-Subject-Token", fmt.Sprint("token-", s.logins.Add(1)))
			w.WriteHeader(http.StatusCreated)
			fmt.Fprint(w, `{"token": {"project": {"id": "p"}}}`)
		default:
			service(w, r)
		}
	}))
	t.Cleanup(server.Close)
	var err error
	s.Client, err = Connect(t.Context(), Config{
		Auth:      gophercloud.AuthOptions{IdentityEndpoint: server.URL, UserID: "u", Password: "x"},
		Endpoints: map[Service]Endpoint{Network: {URL: server.URL}, Compute: {URL: server.URL}},
	}, httpapi.Limits{Pause: time.Microsecond})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func page(next string, ids ...string) string {
	var objects []string
	for _, id := range ids {
		objects = append(objects, fmt.Sprintf(`{"id": %q}`, id))
	}
	links := `{"rel": "previous", "href": "http://proxy.invalid/?marker=0"}`
	if next != "" {
		links += fmt.Sprintf(`, {"rel": "next", "href": "http://proxy.invalid/elsewhere?limit=2&marker=%s"}`, next)
	}
	return fmt.Sprintf(`{"ports": [%s], "ports_links": [%s]}`, strings.Join(objects, ","), links)
}

func TestListIsWholeOrAnError(t *testing.T) {
	for name, tt := range map[string]struct {
		pages     map[string]string
		want, err string
	}{
		"empty":                      {pages: map[string]string{"": `{"ports": []}`}},
		"full last page":             {pages: map[string]string{"": page("b", "a", "b"), "b": page("")}, want: "a b"},
		"empty page with a link":     {pages: map[string]string{"": page("a", "a"), "a": page("b"), "b": page("", "c")}, want: "a c"},
		"object on two pages":        {pages: map[string]string{"": page("b", "a", "b"), "b": page("", "b", "c")}, want: "a b c"},
		"link to itself":             {pages: map[string]string{"": page("a", "a"), "a": page("a", "a")}, err: "does not lead on"},
		"link with no marker":        {pages: map[string]string{"": `{"ports": [], "ports_links": [{"rel": "next", "href": "/"}]}`}, err: "does not lead on"},
		"marker that is always gone": {pages: map[string]string{"": page("a", "a")}, err: "kept changing"},
		"no key":                     {pages: map[string]string{"": `{"versions": []}`}, err: `has no "ports"`},
		"null":                       {pages: map[string]string{"": `{"ports": null}`}, err: "holds no list"},
		"no body":                    {pages: map[string]string{"": ``}, err: "is empty"},
		"cut short":                  {pages: map[string]string{"": `{"ports": [{"id": "a"}`}, err: "cut short"},
		"login page":                 {pages: map[string]string{"": `<html><title>Sign in</title>`}, err: "not JSON: Sign in"},
		"no ID":                      {pages: map[string]string{"": `{"ports": [{}]}`}, err: "no ID"},
	} {
		t.Run(name, func(t *testing.T) {
			cloud := connect(t, func(w http.ResponseWriter, r *http.Request) {
				body, ok := tt.pages[r.URL.Query().Get("marker")]
				if !ok || r.URL.Path != "/v2.0/ports" || r.URL.Query().Get("project_id") != "p" {
					w.WriteHeader(http.StatusNotFound)
				}
				fmt.Fprint(w, body)
			})
			listing, err := cloud.Pages(t.Context(), Request{Service: Network, Path: "ports", Query: url.Values{"project_id": {"p"}}}, "ports", WithIDs)
			if got := strings.Join(listing.IDs, " "); got != tt.want || (err != nil) != (tt.err != "") || err != nil && !strings.Contains(err.Error(), tt.err) {
				t.Errorf("got %q, %v; want %q, %q", got, err, tt.want, tt.err)
			}
			if httpapi.Status(err) != 0 {
				t.Errorf("%v would read as the collection's own status", err)
			}
		})
	}
}

func TestListStartsOverWhenItsMarkerIsDeleted(t *testing.T) {
	replies := []string{page("b", "a", "b"), "", page("c", "a", "c"), page("", "d")}
	var calls atomic.Int64
	cloud := connect(t, func(w http.ResponseWriter, _ *http.Request) {
		reply := replies[calls.Add(1)-1]
		if reply == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, reply)
	})
	listing, err := cloud.Pages(t.Context(), Request{Service: Network, Path: "ports"}, "ports", WithIDs)
	if !slices.Equal(listing.IDs, []string{"a", "c", "d"}) {
		t.Errorf("got %q, %v", listing.IDs, err)
	}
}

func TestNothingEmptyReachesTheServer(t *testing.T) {
	cloud := connect(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s %s was sent", r.Method, r.URL) })
	if _, err := cloud.List(t.Context(), Network, "ports", "ports", url.Values{"device_id": {""}}); err == nil {
		t.Error("an empty filter was accepted")
	}
	for _, id := range []string{"", ".", "..", "../servers/x", "a/b"} {
		if _, err := cloud.Do(t.Context(), Request{Service: Network, Method: http.MethodDelete, Path: Path("ports", id)}); err == nil {
			t.Errorf("the ID %q was accepted", id)
		}
	}
}

func TestExpiredTokenIsRenewedOnce(t *testing.T) {
	var writes atomic.Int64
	cloud := connect(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Auth-Token") == "token-1" || r.Header.Get("If-Match") != "revision_number=3" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		writes.Add(1)
	})
	var group sync.WaitGroup
	for range 10 {
		group.Go(func() {
			request := Request{Service: Network, Method: http.MethodPut, Path: "ports/a", Header: http.Header{"If-Match": {"revision_number=3"}}}
			if _, err := cloud.Do(t.Context(), request); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if cloud.logins.Load() != 2 || writes.Load() != 10 {
		t.Errorf("%d logins and %d writes, want 2 and 10", cloud.logins.Load(), writes.Load())
	}
}

func TestRefusedPasswordIsTriedAgainOnlyWhenAllowed(t *testing.T) {
	cloud := connect(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Auth-Token") == "token-1" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"port": {}}`)
	})
	cloud.lockOut.Store(true)
	for range 5 {
		if _, err := cloud.Get(t.Context(), Network, "ports/a", "port"); err == nil || !strings.Contains(err.Error(), "could not be renewed") {
			t.Errorf("got %v", err)
		}
	}
	if cloud.logins.Load() != 2 {
		t.Errorf("%d logins, want 2", cloud.logins.Load())
	}
	cloud.lockOut.Store(false)
	cloud.AllowRenewal()
	if _, err := cloud.Get(t.Context(), Network, "ports/a", "port"); err != nil {
		t.Error(err)
	}
}

func TestEveryFormOfPagingIsFollowed(t *testing.T) {
	full := make([]string, silentCap)
	for i := range full {
		full[i] = fmt.Sprintf(`{"name": "%d"}`, i)
	}
	for name, tt := range map[string]struct {
		first, second string
		want          int
	}{
		"Glance":    {`{"items": [{"id": "a"}], "next": "/v2/images?marker=a"}`, "marker=a", 2},
		"Designate": {`{"items": [{"id": "a"}], "links": {"self": "x", "next": "http://proxy.invalid/?marker=a"}}`, "marker=a", 2},
		"offsets":   {`{"items": [{"id": "a"}], "items_links": [{"rel": "next", "href": "/?offset=1"}]}`, "offset=1", 2},
		"Manila":    {`{"items": [` + strings.Join(full, ",") + `]}`, "offset=1000", silentCap + 1},
	} {
		cloud := connect(t, func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, map[string]string{"": tt.first, tt.second: `{"items": [{"id": "b"}], "next": null}`}[r.URL.RawQuery])
		})
		if listing, err := cloud.Pages(t.Context(), Request{Service: Compute, Path: "items"}, "items", AnyObjects); len(listing.Objects) != tt.want {
			t.Errorf("%s: got %d objects, %v", name, len(listing.Objects), err)
		}
	}
}

func TestAListWithNoEndIsRefused(t *testing.T) {
	var pages atomic.Int64
	cloud := connect(t, func(w http.ResponseWriter, _ *http.Request) {
		id := fmt.Sprint(pages.Add(1))
		fmt.Fprint(w, page(id, id))
	})
	if _, err := cloud.List(t.Context(), Network, "ports", "ports", nil); !errors.Is(err, httpapi.ErrOverLimit) {
		t.Errorf("got %v after %d pages", err, pages.Load())
	}
}

func TestAnEchoedLoginShowsNoSecret(t *testing.T) {
	for name, echo := range map[string]func(request string) string{
		"plain":        func(request string) string { return "Bad request: " + request },
		"in HTML":      func(request string) string { return "<p>" + html.EscapeString(request) },
		"in JSON":      func(request string) string { return fmt.Sprintf(`{"error": {"title": "Bad", "message": %q}}`, request) },
		"secret alone": func(string) string { return `{"error": {"message": "'<Hunter2> é' is too short"}}` },
	} {
		for _, status := range []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusInternalServerError} {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				request, _ := io.ReadAll(r.Body)
				w.WriteHeader(status)
				fmt.Fprint(w, echo(string(request)))
			}))
			auth := gophercloud.AuthOptions{IdentityEndpoint: server.URL, UserID: "u", Password: "<Hunter2> é"}
			_, err := Connect(t.Context(), Config{Auth: auth}, httpapi.Limits{Attempts: 1})
			if server.Close(); httpapi.Status(err) != status || strings.Contains(err.Error(), "Hunter2") {
				t.Errorf("%s, %d: %v", name, status, err)
			}
		}
	}
}
