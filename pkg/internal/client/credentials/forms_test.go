package credentials_test

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/credentials"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// form is one way to hold credentials. Unless it names an error, it must lead to project lab.
type form struct {
	// cloud is the body of entry c in config/clouds.yaml, and env a list of variables.
	cloud, env string
	files      map[string]string
	options    credentials.Options
	err        string
}

const (
	user     = `auth_url: $URL/v3, username: lab, user_domain_name: Default`
	project  = `project_name: lab, project_domain_name: Default`
	nearly   = `auth: {` + user + `, ` + project + `}`
	password = `auth: {` + user + `, ` + project + `, password: lab-password}`
	secure   = `clouds: {c: {auth: {password: lab-password}}}`
	overTLS  = `auth: {auth_url: $TLS, username: lab, password: lab-password, project_name: lab}, network_endpoint_override: $TLS`
	mutual   = `auth: {auth_url: $MUTUAL, username: lab, password: lab-password, project_name: lab}, network_endpoint_override: $MUTUAL, cacert: $DIR/ca.pem`

	login  = `OS_AUTH_URL=$URL/v3 OS_USERNAME=lab OS_PASSWORD=lab-password `
	openrc = login + `OS_PROJECT_ID=$PROJECT OS_PROJECT_NAME=lab OS_USER_DOMAIN_NAME=Default OS_PROJECT_DOMAIN_ID=default ` +
		`OS_REGION_NAME=RegionOne OS_INTERFACE=public OS_IDENTITY_API_VERSION=3`
)

func answer(text string) func(string) (string, error) {
	return func(string) (string, error) { return text, nil }
}

var forms = map[string]form{
	"password":                      {cloud: password, env: "OS_CLOUD=c"},
	"only cloud":                    {cloud: password},
	"auth_url without a version":    {cloud: strings.Replace(password, "/v3", "/", 1)},
	"token":                         {cloud: `auth_type: token, auth: {auth_url: $URL, token: $TOKEN}`},
	"token with a project":          {cloud: `auth_type: v3token, auth: {auth_url: $URL, token: $TOKEN, project_id: $PROJECT}`},
	"application credential":        {cloud: `auth_type: v3applicationcredential, auth: {auth_url: $URL, application_credential_id: $APPCRED, application_credential_secret: lab-secret}`},
	"application credential's name": {cloud: `auth: {` + user + `, application_credential_name: lab, application_credential_secret: lab-secret}`},
	"application credential and a project": {
		cloud: `auth: {auth_url: $URL, application_credential_id: $APPCRED, application_credential_secret: lab-secret, ` + project + `}`,
	},
	"tenant_name":           {cloud: `auth: {` + user + `, password: lab-password, tenant_name: lab}`},
	"domain_name":           {cloud: `auth: {auth_url: $URL, username: lab, password: lab-password, project_name: lab, domain_name: Default}`},
	"domain's ID and name":  {cloud: `auth: {` + user + `, ` + project + `, password: lab-password, user_domain_id: default, project_domain_id: default}`},
	"user_id with a domain": {cloud: `auth: {auth_url: $URL, user_id: $USER, user_domain_name: Default, password: lab-password, project_id: $PROJECT, project_domain_id: default}`},
	"dashes, outside auth":  {cloud: `auth-url: $URL, username: lab, password: lab-password, project-name: lab, allow_reauth: false`},
	"anchors":               {env: "OS_CLOUD=c", files: map[string]string{"config/clouds.yaml": "clouds:\n  a: &a {" + password + "}\n  c: {<<: *a}"}},

	"openrc":                             {env: openrc},
	"openrc by names":                    {env: login + "OS_PROJECT_NAME=lab OS_USER_DOMAIN_NAME=Default OS_PROJECT_DOMAIN_NAME=Default"},
	"openrc of old":                      {env: login + "OS_TENANT_NAME=lab OS_ENDPOINT_TYPE=internalURL"},
	"openrc saved on Windows":            {env: strings.ReplaceAll(openrc, " ", "\r ")},
	"openrc beside a broken clouds.yaml": {env: openrc, cloud: "["},
	"openrc with OS_USER_ID":             {env: "OS_AUTH_URL=$URL OS_USER_ID=$USER OS_PASSWORD=lab-password OS_PROJECT_ID=$PROJECT"},
	"openrc with OS_TOKEN":               {env: "OS_AUTH_URL=$URL OS_TOKEN=$TOKEN OS_PROJECT_ID=$PROJECT"},
	"openrc with an application credential": {
		env: "OS_AUTH_TYPE=v3applicationcredential OS_AUTH_URL=$URL OS_APPLICATION_CREDENTIAL_ID=$APPCRED OS_APPLICATION_CREDENTIAL_SECRET=lab-secret",
	},

	"OS_PASSWORD fills in":                    {cloud: nearly, env: "OS_PASSWORD=lab-password"},
	"OS_PASSWORD wins":                        {cloud: strings.Replace(password, "lab-password", "old", 1), env: "OS_PASSWORD=lab-password"},
	"OS_PROJECT_NAME wins over project_id":    {cloud: `auth: {` + user + `, password: lab-password, project_id: other}`, env: "OS_PROJECT_NAME=lab"},
	"typed password":                          {cloud: nearly, options: credentials.Options{AskPassword: answer("lab-password")}},
	"named cloud beats an openrc":             {cloud: password, env: "OS_AUTH_URL=$URL OS_USERNAME=admin OS_PASSWORD=x OS_PROJECT_NAME=admin", options: credentials.Options{Cloud: "c"}},
	"openrc lends its password to its login":  {cloud: nearly, env: openrc + " OS_CLOUD=c"},
	"openrc lends its password to no other":   {cloud: nearly, env: "OS_CLOUD=c OS_AUTH_URL=https://other.invalid OS_USERNAME=lab OS_PASSWORD=lab-password", err: "the password is missing; set OS_PASSWORD"},
	"secure.yaml":                             {cloud: nearly, files: map[string]string{"etc/secure.yaml": secure}},
	"OS_CLIENT_SECURE_FILE":                   {cloud: nearly, env: "OS_CLIENT_SECURE_FILE=$DIR/s", files: map[string]string{"s": secure}},
	"secure.yaml beside the file that is set": {env: "OS_CLIENT_CONFIG_FILE=$DIR/x/c", files: map[string]string{"x/c": "clouds: {c: {" + nearly + "}}", "x/secure.yaml": secure}},
	"empty secure.yaml":                       {cloud: password, files: map[string]string{"config/secure.yaml": ""}},
	"clouds.yml":                              {files: map[string]string{"etc/clouds.yml": "clouds: {c: {" + password + "}}"}},
	"first folder wins":                       {cloud: password, files: map[string]string{"etc/clouds.yaml": "clouds: {c: {}}"}},
	"profile": {
		cloud: `profile: p, auth: {username: lab, password: lab-password, project_name: lab}`,
		files: map[string]string{"etc/clouds-public.yaml": `public-clouds: {p: {auth: {auth_url: $URL}, regions: [RegionOne]}}`},
	},
	"profile with no file":    {cloud: `profile: p, ` + password},
	"profile with no address": {cloud: `profile: p, auth: {username: lab}`, err: "add auth_url"},

	"first of regions": {cloud: nearly + `, regions: [{name: RegionOne, values: {auth: {password: lab-password}}}, Two]`},
	"chosen of regions": {
		cloud:   password + `, regions: [{name: Two, values: {interface: admin}}, RegionOne]`,
		options: credentials.Options{Region: "RegionOne"},
	},
	"region flag wins":  {cloud: password + ", region_name: Two", env: "OS_REGION_NAME=Three", options: credentials.Options{Region: "RegionOne"}},
	"wrong region":      {cloud: password, env: "OS_REGION_NAME=Two", err: `no region "Two"; choose one of its regions with --os-region-name: RegionOne`},
	"endpoint override": {cloud: password + ", network_endpoint_override: $URL/nothing", err: "/nothing/v2.0/networks: 404"},

	"private CA":               {cloud: overTLS + ", cacert: $DIR/ca.pem"},
	"private CA, relative":     {cloud: overTLS + ", cacert: ../ca.pem"},
	"private CA in verify":     {cloud: overTLS + ", verify: $DIR/ca.pem"},
	"OS_CACERT":                {env: "OS_AUTH_URL=$TLS OS_TOKEN=$TOKEN OS_CACERT=$DIR/ca.pem"},
	"verify: false":            {cloud: overTLS + ", verify: false"},
	"insecure: true":           {cloud: overTLS + ", insecure: true"},
	"OS_INSECURE":              {cloud: overTLS, env: "OS_INSECURE=True"},
	"unknown CA":               {cloud: overTLS, err: "is not trusted"},
	"CA file that is missing":  {cloud: overTLS + ", cacert: $DIR/none", err: "cannot read the CA file"},
	"CA file that is not PEM":  {cloud: overTLS + ", cacert: $DIR/x", files: map[string]string{"x": "text"}, err: "no PEM certificate"},
	"client certificate":       {cloud: mutual + ", cert: $DIR/ca.pem, key: $DIR/key.pem"},
	"client certificate alone": {cloud: mutual + ", cert: $DIR/both.pem"},
	"OS_CERT and OS_KEY":       {cloud: mutual, env: "OS_CERT=$DIR/ca.pem OS_KEY=$DIR/key.pem"},
	"no client certificate":    {cloud: mutual, err: "give cert and key"},

	"Kerberos":                     {cloud: "auth_type: v3fedkerb, " + password, err: "OS_TOKEN=$(openstack token issue -f value -c id --os-cloud c) OS_AUTH_TYPE=token kubectl openstack check --os-cloud c"},
	"Kerberos in an openrc":        {env: openrc + " OS_AUTH_TYPE=v3fedkerb", err: "OS_TOKEN=$(openstack token issue -f value -c id) OS_AUTH_TYPE=token kubectl openstack check"},
	"Kerberos, the way round":      {cloud: "auth_type: v3fedkerb, " + nearly, env: "OS_TOKEN=$TOKEN OS_AUTH_TYPE=token", options: credentials.Options{Cloud: "c"}},
	"nothing":                      {err: "--os-from-cluster"},
	"cloud with no file":           {env: "OS_CLOUD=c", err: "there is no clouds.yaml"},
	"file that is missing":         {cloud: password, env: "OS_CLIENT_CONFIG_FILE=$DIR/none", err: "no such file"},
	"several clouds":               {files: map[string]string{"etc/clouds.yaml": "clouds: {b: {}, a: {}}"}, err: "--os-cloud or OS_CLOUD: a, b"},
	"wrong cloud":                  {cloud: password, env: "OS_CLOUD=d", err: `no cloud "d"; choose one with --os-cloud: c`},
	"entry with no auth":           {cloud: "region_name: RegionOne", err: "auth_url is missing"},
	"misspelt interface":           {cloud: password + ", interface: pubic", err: "use public, internal or admin"},
	"openrc as clouds.yaml":        {files: map[string]string{"etc/clouds.yaml": "export OS_AUTH_URL=x"}, err: "run `source`"},
	"password that is not YAML":    {cloud: "auth: {password: *lab-password}", err: "put the password in quotes"},
	"wrong password":               {cloud: password, env: "OS_PASSWORD=x", err: `rejected the password of user "lab"`},
	"wrong project":                {cloud: password, env: "OS_PROJECT_NAME=admin", err: `works, but not for project "admin"`},
	"no project":                   {env: login, err: "names no project; set project_name or project_id (OS_PROJECT_NAME or OS_PROJECT_ID) (the user's projects: lab"},
	"wrong token":                  {env: "OS_AUTH_URL=$URL OS_TOKEN=x", err: "rejected the token"},
	"wrong token with a project":   {env: "OS_AUTH_URL=$URL OS_TOKEN=x OS_PROJECT_NAME=lab", err: "rejected the token"},
	"wrong application credential": {env: "OS_AUTH_URL=$URL OS_APPLICATION_CREDENTIAL_ID=x OS_APPLICATION_CREDENTIAL_SECRET=x", err: "rejected the application credential"},
	"auth_url with no scheme":      {cloud: password, env: "OS_AUTH_URL=keystone:5000 OS_TOKEN=x", err: "not an http:// or https:// address"},
	"auth_url of something else":   {cloud: strings.Replace(password, "$URL", "$URL/dashboard", 1), err: "check auth_url"},
}

func TestForms(t *testing.T) { runForms(t, testcloud.Start(t, testcloud.Options{})) }

func runForms(t *testing.T, cloud *testcloud.Cloud) {
	token, userID := issueToken(t, cloud)
	front := startTLS(t, cloud)
	_, rest, _ := strings.Cut(string(must(os.ReadFile(cloud.CloudsYAML))), "application_credential_id: ")
	values := []string{
		"$URL", cloud.URL(testcloud.Identity), "$TLS", front.url, "$MUTUAL", front.mutualURL,
		"$TOKEN", token, "$USER", userID, "$PROJECT", cloud.ProjectID(), "$APPCRED", strings.Trim(strings.Fields(rest)[0], `"`),
	}
	for name, f := range forms {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			fill := strings.NewReplacer(append([]string{"$DIR", dir}, values...)...).Replace
			write(t, dir, front.files, fill)
			write(t, dir, f.files, fill)
			if f.cloud != "" {
				write(t, dir, map[string]string{"config/clouds.yaml": "clouds: {c: {" + f.cloud + "}}"}, fill)
			}
			f.options.Folders = []string{filepath.Join(dir, "config"), filepath.Join(dir, "etc")}
			for variable := range strings.SplitSeq(f.env, " ") {
				f.options.Environ = append(f.options.Environ, fill(variable))
			}
			got := outcome(t, f.options)
			if want := cmp.Or(f.err, "project lab in RegionOne"); !strings.Contains(got, want) {
				t.Errorf("got:  %s\nwant: %s", got, want)
			}
			for _, secret := range []string{"lab-password", "lab-secret", token} {
				if strings.Contains(got, secret) {
					t.Errorf("a secret is in: %s", got)
				}
			}
		})
	}
}

func outcome(t *testing.T, options credentials.Options) string {
	t.Helper()
	config, err := credentials.Load(options)
	if err != nil {
		return err.Error()
	}
	client, err := openstack.Connect(t.Context(), config, httpapi.Limits{Pause: time.Microsecond})
	if err != nil {
		return err.Error()
	}
	if _, err := client.List(t.Context(), openstack.Network, "networks", "networks", nil); err != nil {
		return err.Error()
	}
	return fmt.Sprintf("project %s in %s", client.Project().Name, client.Region())
}

func write(t *testing.T, dir string, files map[string]string, fill func(string) string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(fill(text)), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func issueToken(t *testing.T, cloud *testcloud.Cloud) (token, userID string) {
	t.Helper()
	response, err := http.Post(cloud.URL(testcloud.Identity)+"/v3/auth/tokens", "application/json", strings.NewReader(`{"auth": {
		"identity": {"methods": ["password"], "password": {"user": {"name": "lab", "domain": {"id": "default"}, "password": "lab-password"}}},
		"scope": {"project": {"name": "lab", "domain": {"id": "default"}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	token = response.Header.Get("X-Subject-Token")
	described := cloud.Call(testcloud.Spec{Method: http.MethodGet, Path: "identity/auth/tokens", Header: http.Header{"X-Subject-Token": {token}}})
	return token, described.Body.Text("token.user.id")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
