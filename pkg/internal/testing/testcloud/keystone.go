package testcloud

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

var users = map[string]struct {
	project string
	roles   []string
}{
	"lab":        {"lab", []string{"reader", "member", "load-balancer_member"}},
	"lab-reader": {"lab", []string{"reader", "load-balancer_observer"}},
	// Neutron's secure policy shows this legacy role nothing.
	"lab-legacy": {"lab", []string{"_member_"}},
	"admin":      {"admin", []string{"reader", "member", "admin"}},
}

// caller is who a token stands for. An unscoped token has no project.
type caller struct{ user, project string }

func (c caller) admin() bool  { return slices.Contains(users[c.user].roles, "admin") }
func (c caller) reads() bool  { return slices.Contains(users[c.user].roles, "reader") }
func (c caller) writes() bool { return slices.Contains(users[c.user].roles, "member") }

func userID(name string) string { return strings.ReplaceAll(uuidOf(name), "-", "") }

func (f *fake) keystone(header http.Header, r *http.Request, data []byte) reply {
	version := Object{"id": "v3.14", "status": "stable", "links": []Object{{"rel": "self", "href": f.url(Identity) + "/v3/"}}}
	switch r.Method + " " + strings.TrimSuffix(r.URL.Path, "/") {
	case "GET ":
		return reply{http.StatusMultipleChoices, Object{"versions": Object{"values": []Object{version}}}}
	case "GET /v3":
		return ok("version", version)
	case "POST /v3/auth/tokens":
		body, _ := decode(data)
		who := f.authenticate(body.Object("auth"))
		token := "gAAAAAB" + f.newID()
		f.tokens[token] = who
		header.Set("X-Subject-Token", token)
		return reply{http.StatusCreated, f.describe(who, body.At("auth.identity.methods"))}
	case "GET /v3/auth/tokens":
		f.accept(Identity, r, nil)
		subject := r.Header.Get("X-Subject-Token")
		who, known := f.tokens[subject]
		if !known {
			return serviceError(Identity, http.StatusNotFound, "Could not recognize Fernet token")
		}
		header.Set("X-Subject-Token", subject)
		return reply{http.StatusOK, f.describe(who, []string{"password"})}
	case "GET /v3/auth/projects":
		name := users[f.accept(Identity, r, nil).user].project
		return ok("projects", []Object{{"id": f.projects[name], "name": name, "domain_id": "default", "enabled": true}})
	case "GET /v3/services", "GET /v3/endpoints", "GET /v3/projects":
		f.accept(Identity, r, nil)
		return forbidden(Identity, r)
	}
	return serviceError(Identity, http.StatusNotFound, "The resource could not be found.")
}

func (f *fake) authenticate(auth Object) caller {
	var user string
	switch method := auth.Text("identity.methods.0"); method {
	case "password":
		if given := auth.Object("identity.password.user"); given.Text("password") == password {
			user = userNamed(given)
		}
	case "token":
		user = f.tokens[auth.Text("identity.token.id")].user
	case "application_credential":
		given := auth.Object("identity.application_credential")
		named := given.Text("name") == "lab" && userNamed(given.Object("user")) == "lab"
		if given.id() != applicationCredentialID && !named {
			refuse(serviceError(Identity, http.StatusNotFound, "Could not find Application Credential: %s.", given.id()))
		}
		if given.Text("secret") == applicationCredentialSecret && !auth.has("scope") {
			return caller{"lab", f.projects["lab"]}
		}
	default:
		refuse(serviceError(Identity, http.StatusUnauthorized, "Attempted to authenticate with an unsupported method."))
	}
	if user == "" {
		refuse(unauthorized(Identity))
	}
	if auth.Object("scope") == nil {
		return caller{user: user}
	}
	own, project := users[user].project, auth.Object("scope.project")
	if project.id() != f.projects[own] && (project.Text("name") != own || !inDefaultDomain(project)) {
		refuse(unauthorized(Identity))
	}
	return caller{user, f.projects[own]}
}

func userNamed(given Object) string {
	for name := range users {
		if given.id() == userID(name) || given.Text("name") == name && inDefaultDomain(given) {
			return name
		}
	}
	return ""
}

func inDefaultDomain(o Object) bool {
	return o.Text("domain.id") == "default" || strings.EqualFold(o.Text("domain.name"), "Default")
}

func (f *fake) describe(who caller, methods any) Object {
	domain := Object{"id": "default", "name": "Default"}
	token := Object{
		"methods":    methods,
		"user":       Object{"id": userID(who.user), "name": who.user, "domain": domain},
		"issued_at":  now(cinderTime) + "Z",
		"expires_at": time.Now().UTC().Add(time.Hour).Format(cinderTime) + "Z",
	}
	if who.project != "" {
		var roles []Object
		for _, role := range users[who.user].roles {
			roles = append(roles, Object{"id": userID("role " + role), "name": role})
		}
		token["project"] = Object{"id": who.project, "name": users[who.user].project, "domain": domain}
		token["roles"], token["catalog"], token["is_domain"] = roles, f.catalog(who.project), false
	}
	return Object{"token": token}
}

func (f *fake) catalog(project string) []Object {
	var catalog []Object
	add := func(name, kind, address string) {
		var endpoints []Object
		for _, face := range []string{"public", "internal"} {
			endpoints = append(endpoints, Object{"id": userID(name + face), "interface": face, "region": region, "region_id": region, "url": address})
		}
		catalog = append(catalog, Object{"id": userID(name), "name": name, "type": kind, "endpoints": endpoints})
	}
	add("keystone", "identity", f.url(Identity)+"/v3")
	add("neutron", "network", f.url(Network))
	add("nova", "compute", f.url(Compute)+"/v2.1")
	add("glance", "image", f.url(Image))
	if !f.NoCinder {
		add("cinderv3", "volumev3", f.url(Volume)+"/v3/"+project)
	}
	if !f.NoOctavia {
		add("octavia", "load-balancer", f.url(LoadBalancer))
	}
	return catalog
}
