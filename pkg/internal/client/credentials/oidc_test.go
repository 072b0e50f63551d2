package credentials_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/credentials"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// federation is an identity provider, and the web server in front of Keystone that checks the provider's tokens.
type federation struct {
	*httptest.Server
	refusedPasswords atomic.Int32
}

func startFederation(t *testing.T, cloud *testcloud.Cloud) *federation {
	f, mux, keystone := &federation{}, http.NewServeMux(), cloud.URL(testcloud.Identity)
	mux.Handle("/v3/auth/", httputil.NewSingleHostReverseProxy(must(url.Parse(keystone))))
	mux.HandleFunc("GET /discovery", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"token_endpoint": "%s/token"}`, f.URL)
	})
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		id, secret, _ := r.BasicAuth()
		refuse := func(code string) {
			w.WriteHeader(http.StatusBadRequest)
			_, _ = fmt.Fprintf(w, `{"error": %q, "error_description": %q}`, code, r.PostForm.Encode()+secret)
		}
		switch grant := r.PostFormValue("grant_type"); {
		case id+" "+secret != "cli sso-secret" && (r.PostFormValue("client_id") != "public" || grant != "password"):
			refuse("invalid_client")
		case r.PostFormValue("scope") != "openid profile":
			refuse("invalid_scope")
		case grant != "client_credentials" && grant+" "+r.PostFormValue("username")+" "+r.PostFormValue("password") != "password ann sso-p&ss word":
			f.refusedPasswords.Add(1)
			refuse("invalid_grant")
		default:
			_, _ = fmt.Fprint(w, `{"access_token": "sso-access", "id_token": "sso-id", "token_type": "Bearer"}`)
		}
	})
	mux.HandleFunc("POST /v3/OS-FEDERATION/identity_providers/campus/protocols/{protocol}/auth", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+map[string]string{"openid": "sso-access", "by-id": "sso-id"}[r.PathValue("protocol")] {
			http.Error(w, r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		unscoped, err := http.Post(keystone+"/v3/auth/tokens", "application/json", strings.NewReader(
			`{"auth": {"identity": {"methods": ["password"], "password": {"user": {"name": "lab", "domain": {"id": "default"}, "password": "lab-password"}}}}}`))
		if err != nil {
			t.Error(err)
			return
		}
		defer unscoped.Body.Close()
		w.Header().Set("X-Subject-Token", unscoped.Header.Get("X-Subject-Token"))
		w.WriteHeader(http.StatusCreated)
	})
	f.Server = httptest.NewServer(mux)
	t.Cleanup(f.Close)
	return f
}

func (f *federation) options(authType, auth string, environ ...string) credentials.Options {
	text := fmt.Sprintf("clouds: {c: {auth_type: %s, auth: {auth_url: $URL/v3, identity_provider: campus, protocol: openid, project_name: lab, project_domain_id: default, %s}}}", authType, auth)
	return credentials.Options{CloudsYAML: []byte(strings.ReplaceAll(text, "$URL", f.URL)), Environ: environ}
}

const (
	client  = "discovery_endpoint: $URL/discovery, client_id: cli, client_secret: sso-secret"
	ssoUser = client + ", username: ann, password: 'sso-p&ss word'"
)

func TestOIDC(t *testing.T) {
	f := startFederation(t, testcloud.Start(t, testcloud.Options{}))
	asking := f.options("v3oidcpassword", client+", username: ann")
	asking.AskPassword = answer("sso-p&ss word")
	for name, c := range map[string]struct {
		options credentials.Options
		err     string
	}{
		"password":            {options: f.options("v3oidcpassword", ssoUser)},
		"asked for":           {options: asking},
		"public client":       {options: f.options("v3oidcpassword", "access_token_endpoint: $URL/token, client_id: public, username: ann, password: 'sso-p&ss word'")},
		"ID token":            {options: f.options("v3oidcpassword", ssoUser+", access_token_type: id_token", "OS_PROTOCOL=by-id")},
		"client credentials":  {options: f.options("v3oidcclientcredentials", client+", username: ann, password: left-over")},
		"access token":        {options: f.options("v3oidcaccesstoken", "", "OS_ACCESS_TOKEN=sso-access\r")},
		"wrong password":      {f.options("v3oidcpassword", ssoUser, "OS_PASSWORD=sso-other"), "400 invalid_grant); check username, password"},
		"wrong client":        {f.options("v3oidcclientcredentials", client, "OS_CLIENT_SECRET=sso-other"), "invalid_client); check client_id and client_secret"},
		"wrong scope":         {f.options("v3oidcpassword", ssoUser+", openid_scope: email"), "invalid_scope"},
		"wrong project":       {f.options("v3oidcpassword", ssoUser, "OS_PROJECT_NAME=admin"), `works, but not for project "admin"`},
		"wrong provider":      {f.options("v3oidcpassword", ssoUser, "OS_IDENTITY_PROVIDER=other"), "answered 404); check identity_provider"},
		"wrong type of token": {f.options("v3oidcpassword", ssoUser+", access_token_type: other"), "answered with no other"},
		"expired token":       {f.options("v3oidcaccesstoken", "access_token: sso-old"), "may have expired"},
		"no token":            {f.options("v3oidcaccesstoken", ""), "set OS_ACCESS_TOKEN"},
		"no address":          {f.options("v3oidcpassword", "client_id: cli"), "add discovery_endpoint"},
		"wrong address":       {f.options("v3oidcpassword", ssoUser, "OS_DISCOVERY_ENDPOINT="+f.URL+"/realm"), "404 with no token_endpoint"},
		"one-time password":   {f.options("v3oidcpassword", ssoUser+", idp_otp_key: totp"), "token issue -f value -c id --os-cloud c)"},
	} {
		if got, want := outcome(t, c.options), cmp.Or(c.err, "project lab in RegionOne"); !strings.Contains(got, want) || strings.Contains(got, "sso-") {
			t.Errorf("%s:\ngot:  %s\nwant: %s", name, got, want)
		}
	}
}

func TestAPasswordThatTheIdentityProviderRefusedIsNotSentAgain(t *testing.T) {
	f := startFederation(t, testcloud.Start(t, testcloud.Options{}))
	config := must(credentials.Load(f.options("v3oidcpassword", ssoUser, "OS_PASSWORD=old")))
	config.Passwords = &openstack.Passwords{LongLived: true}
	for range 5 {
		if _, err := openstack.Connect(t.Context(), config, httpapi.Limits{Pause: time.Microsecond}); err == nil {
			t.Fatal("the login worked")
		}
	}
	if sent := f.refusedPasswords.Load(); sent != 1 {
		t.Errorf("the password was sent %d times", sent)
	}
}
