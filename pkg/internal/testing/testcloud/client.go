package testcloud

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// ownAgent marks the test's own requests, which are neither logged nor intercepted.
const ownAgent = "testcloud"

type session struct{ token, project string }

// Response is a service's answer to Call.
type Response struct {
	Status int
	Raw    []byte
	Body   Object
}

// Spec is a request for Call.
type Spec struct {
	Method string
	// Path starts with a service or context, and leaves out the API's version:
	// network/ports, compute/servers/detail, load-balancer/pools, volume/volumes, alpha/nodes, alpha/apis/apps/v1/deployments.
	Path string
	// Body is JSON text, or a value to encode.
	Body any
	// User is lab (the default), lab-reader or admin; for a cluster, viewer.
	User   string
	Header http.Header
}

// Call sends an authenticated request, after Expand on its path and body. A PATCH is a JSON patch
// if its body is a list, and a merge patch otherwise.
func (c *Cloud) Call(spec Spec) Response {
	c.t.Helper()
	service, path, _ := strings.Cut(c.Expand(spec.Path), "/")
	if c.servers[service] == nil {
		c.t.Fatalf("%s: the path must start with a service or a context", spec.Path)
	}
	body := c.Expand(text(spec.Body))
	header := http.Header{"Content-Type": {"application/json"}}
	var prefix string
	if slices.Contains(openStackServices, service) {
		login := c.login(spec.User)
		header.Set("X-Auth-Token", login.token)
		prefix = map[string]string{Identity: "v3/", Network: "v2.0/", Compute: "v2.1/", Image: "v2/", LoadBalancer: "v2/lbaas/", Volume: "v3/" + login.project + "/"}[service]
	} else {
		header.Set("Authorization", "Bearer "+map[bool]string{false: adminToken, true: viewerToken}[spec.User == "viewer"])
		if !strings.HasPrefix(path, "api") {
			prefix = "api/v1/"
		}
		if spec.Method == http.MethodPatch {
			header.Set("Content-Type", map[bool]string{false: "application/merge-patch+json", true: "application/json-patch+json"}[strings.HasPrefix(body, "[")])
		}
	}
	for key, values := range spec.Header {
		header[http.CanonicalHeaderKey(key)] = values
	}
	response, _ := c.send(service, spec.Method, prefix+path, header, body)
	if response.Status == http.StatusUnauthorized && header.Get("X-Auth-Token") != "" && spec.Header.Get("X-Auth-Token") == "" {
		c.mu.Lock()
		clear(c.sessions)
		c.mu.Unlock()
		header.Set("X-Auth-Token", c.login(spec.User).token)
		response, _ = c.send(service, spec.Method, prefix+path, header, body)
	}
	return response
}

func (c *Cloud) send(service, method, path string, header http.Header, body string) (Response, http.Header) {
	c.t.Helper()
	// Not the test's context: that has ended by the time clean-up runs.
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.URL(service)+"/"+path, bytes.NewBufferString(body))
	if err != nil {
		c.t.Fatal(err)
	}
	request.Header = header
	header.Set("User-Agent", ownAgent)
	answer, err := c.servers[service].Client().Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer answer.Body.Close()
	response := Response{Status: answer.StatusCode}
	if response.Raw, err = io.ReadAll(answer.Body); err != nil {
		c.t.Fatal(err)
	}
	response.Body, _ = decode(response.Raw)
	return response, answer.Header
}

func (c *Cloud) login(user string) session {
	c.t.Helper()
	if user == "" {
		user = "lab"
	}
	c.mu.Lock()
	login, known := c.sessions[user]
	c.mu.Unlock()
	if known {
		return login
	}
	domain := Object{"id": "default"}
	response, header := c.send(Identity, http.MethodPost, "v3/auth/tokens", http.Header{"Content-Type": {"application/json"}}, text(Object{"auth": Object{
		"identity": Object{"methods": []string{"password"}, "password": Object{"user": Object{"name": user, "domain": domain, "password": password}}},
		"scope":    Object{"project": Object{"name": users[user].project, "domain": domain}},
	}}))
	if response.Status != http.StatusCreated {
		c.t.Fatalf("logging in as %s: %d %s", user, response.Status, response.Raw)
	}
	login = session{header.Get("X-Subject-Token"), response.Body.Text("token.project.id")}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sessions[user] = login
	return login
}

// Do is Call as the project's member or the cluster's admin, and fails the test unless it succeeds.
func (c *Cloud) Do(method, path string, body any) Object {
	c.t.Helper()
	response := c.Call(Spec{Method: method, Path: path, Body: body})
	if response.Status >= http.StatusMultipleChoices {
		c.t.Fatalf("%s %s %s: %d %s", method, path, text(body), response.Status, response.Raw)
	}
	return response.Body
}

// Get is Do for a read.
func (c *Cloud) Get(path string) Object {
	c.t.Helper()
	return c.Do(http.MethodGet, path, nil)
}

// ProjectID is that of project lab.
func (c *Cloud) ProjectID() string { return c.login("lab").project }

// collections gives the path of each kind that Find and Expand know.
var collections = map[string]string{
	"network": "network/networks", "subnet": "network/subnets", "port": "network/ports", "router": "network/routers",
	"group": "network/security-groups", "floatingip": "network/floatingips", "trunk": "network/trunks", "server": "compute/servers/detail",
	"loadbalancer": "load-balancer/loadbalancers", "listener": "load-balancer/listeners", "pool": "load-balancer/pools",
	"healthmonitor": "load-balancer/healthmonitors", "volume": "volume/volumes/detail", "snapshot": "volume/snapshots/detail",
}

// List reads every page of a list, such as network/ports?device_id=x.
func (c *Cloud) List(path string) []Object {
	c.t.Helper()
	path, query, _ := strings.Cut(path, "?")
	plural := strings.ReplaceAll(lastSegment(strings.TrimSuffix(path, "/detail")), "-", "_")
	var items []Object
	for marker := ""; ; marker = "&marker=" + items[len(items)-1].id() {
		page := c.Get(path + "?" + strings.TrimPrefix(query+marker, "&"))
		items = slices.Concat(items, page.Objects(plural), page.Objects("items"))
		if !slices.Contains(pluck(page.Objects(plural+"_links"), "rel"), "next") {
			return items
		}
	}
}

var uuid = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// Find reads the one network, subnet, port, router, group, trunk, server, loadbalancer, listener, pool, healthmonitor,
// volume or snapshot with this name or ID, or the floatingip with this address or description.
func (c *Cloud) Find(kind, nameOrID string) Object {
	c.t.Helper()
	path, known := collections[kind]
	switch {
	case !known:
		c.t.Fatalf("unknown kind %q", kind)
	case uuid.MatchString(nameOrID):
		path, key := pathAndKey(kind)
		return c.Get(path + "/" + nameOrID).Object(key)
	case kind != "floatingip":
		path += "?name=" + url.QueryEscape(nameOrID)
	}
	return c.one(c.List(path), kind+"s", nameOrID)
}

var placeholder = regexp.MustCompile(`\{(project|[a-z]+:[^{}":. ][^{}":]*(:[^{}"]+)?)\}`)

// Expand replaces {KIND:NAME} by the ID of what Find returns, {KIND:NAME:PATH} by one of its fields,
// {uid:CONTEXT} by a cluster's kube-system UID and {project} by the project's ID.
func (c *Cloud) Expand(template string) string {
	c.t.Helper()
	found := map[string]Object{}
	return placeholder.ReplaceAllStringFunc(template, func(match string) string {
		parts := append(strings.SplitN(match[1:len(match)-1], ":", 3), "id")
		switch kind := parts[0]; {
		case kind == "project":
			return c.ProjectID()
		case kind == "uid":
			return c.Get(parts[1] + "/namespaces/kube-system").Text("metadata.uid")
		case collections[kind] == "":
			return match
		}
		key := parts[0] + ":" + parts[1]
		if found[key] == nil {
			found[key] = c.Find(parts[0], parts[1])
		}
		return found[key].Text(parts[2])
	})
}

// Await polls until done is true, and fails the test after three minutes, or one second in memory.
func (c *Cloud) Await(what string, done func() bool) {
	c.t.Helper()
	pause, patience := 250*time.Millisecond, 720
	if c.fake != nil {
		pause, patience = 10*time.Millisecond, 2000
	}
	for ; !done(); patience-- {
		if patience == 0 {
			c.t.Fatalf("timed out waiting for %s", what)
		}
		time.Sleep(pause)
	}
}
