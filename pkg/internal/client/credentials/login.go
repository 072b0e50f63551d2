package credentials

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
)

// YAML reads an unquoted value that starts with one of these characters as empty.
const quotingHint = ". In a YAML file, put the value in quotes if it starts with !, & or #"

// login turns settings, from whatever origin, into a client's configuration.
type login struct {
	settings settings
	origin   string
	// cloud names the entry of the user's clouds.yaml, and inCluster is set for a controller's credentials.
	cloud     string
	inCluster bool
	readFile  func(path string) ([]byte, error)
	ask       func(prompt string) (string, error)
}

func (l login) config() (openstack.Config, error) {
	config := openstack.Config{Origin: l.origin, Region: l.settings["region_name"]}
	var err error
	for _, step := range []func(){
		func() { config.Interfaces, err = l.interfaces("interface") },
		func() { config.Endpoints, err = l.endpoints() },
		func() { config.TLS, err = l.tls() },
		func() { config.OIDC, err = l.oidc() },
		func() { config.Auth, err = l.auth() },
	} {
		if step(); err != nil {
			return openstack.Config{}, fmt.Errorf("%s: %w", l.origin, err)
		}
	}
	return config, nil
}

func (l login) address(key string) string {
	return strings.ReplaceAll(l.settings[key], "{region_name}", l.settings["region_name"])
}

var serviceSetting = regexp.MustCompile(`^(.+?)_(endpoint_override|endpoint_type|endpoint|region_name|interface)$`)

// endpoints collects the settings that start with a service's type, such as block_storage_region_name.
func (l login) endpoints() (map[openstack.Service]openstack.Endpoint, error) {
	endpoints := map[openstack.Service]openstack.Endpoint{}
	for _, key := range slices.Sorted(maps.Keys(l.settings)) {
		match := serviceSetting.FindStringSubmatch(key)
		if match == nil {
			continue
		}
		service := openstack.Service(strings.ReplaceAll(match[1], "_", "-")).Official()
		endpoint := endpoints[service]
		switch match[2] {
		case "endpoint_override", "endpoint":
			endpoint.URL = l.address(key)
		case "region_name":
			endpoint.Region = l.settings[key]
		default:
			var err error
			// Other programs have settings of this form too, such as OS_PUBLIC_INTERFACE=eth0.
			if endpoint.Interfaces, err = l.interfaces(key); err != nil {
				if _, known := service.Info(); known {
					return nil, err
				}
			}
		}
		endpoints[service] = endpoint
	}
	return endpoints, nil
}

// interfaces reads a setting that holds one interface, or several in the order to try them.
func (l login) interfaces(key string) ([]string, error) {
	var names []string
	for _, given := range strings.FieldsFunc(l.settings[key], func(r rune) bool { return r == ',' || r == ' ' }) {
		name := strings.TrimSuffix(strings.ToLower(given), "url")
		if !slices.Contains([]string{"public", "internal", "admin"}, name) {
			return nil, fmt.Errorf("%s is %q; use public, internal or admin", key, given)
		}
		names = append(names, name)
	}
	return names, nil
}

func (l login) auth() (gophercloud.AuthOptions, error) {
	s := l.settings
	auth := gophercloud.AuthOptions{IdentityEndpoint: l.address("auth_url"), Scope: l.scope()}
	switch {
	case auth.IdentityEndpoint != "":
	case s["profile"] != "":
		return auth, fmt.Errorf("profile %q is in no clouds-public.yaml; add auth_url under `auth:` (`openstack configuration show` prints it)", s["profile"])
	default:
		return auth, errors.New("auth_url is missing; add it under `auth:`")
	}
	switch l.method() {
	case "applicationcredential":
		// Its project is part of it, and Keystone refuses a second one.
		auth.Scope = &gophercloud.AuthScope{}
		return auth, l.applicationCredential(&auth)
	case "token":
		if auth.TokenID = s["token"]; auth.TokenID == "" {
			return auth, errors.New("the token is missing; set OS_TOKEN")
		}
		return auth, nil
	case "totp":
		if auth.Passcode = s["passcode"]; auth.Passcode == "" {
			return auth, errors.New("the passcode is missing; set OS_PASSCODE")
		}
		return auth, l.user(&auth)
	case "multifactor":
		auth.Passcode = s["passcode"]
		return auth, l.password(&auth)
	case "password":
		return auth, l.password(&auth)
	case oidcPassword:
		if s["username"] == "" {
			return auth, errors.New("the user is missing; set username (OS_USERNAME)")
		}
		auth.Username = s["username"]
		return auth, l.findPassword(&auth, cmp.Or(s["access_token_endpoint"], s["discovery_endpoint"]))
	case oidcClientCredentials, oidcAccessToken:
		return auth, nil
	}
	return auth, l.unsupported(fmt.Sprintf("auth_type %q", s["auth_type"]))
}

func (l login) unsupported(what string) error {
	if l.inCluster {
		return fmt.Errorf("%s is not supported; give your own credentials with --os-cloud", what)
	}
	issue, check := command.New("openstack", "token", "issue", "-f", "value", "-c", "id"), command.Plugin("check")
	if l.cloud != "" {
		issue, check = issue.With(command.Option("--os-cloud", l.cloud)), check.With(command.Option("--os-cloud", l.cloud))
	}
	return fmt.Errorf("%s is not supported; use an application credential, or let the openstack client log in: OS_TOKEN=$(%s) OS_AUTH_TYPE=token %s", what, issue, check)
}

func (l login) method() string { return strings.TrimPrefix(strings.ToLower(l.authType()), "v3") }

func (l login) authType() string {
	switch s := l.settings; {
	case s["auth_type"] != "":
		return s["auth_type"]
	case s["application_credential_secret"] != "", s["application_credential_id"] != "":
		return "applicationcredential"
	case s["token"] != "" && s["password"] == "":
		return "token"
	}
	return "password"
}

func (l login) applicationCredential(auth *gophercloud.AuthOptions) error {
	s := l.settings
	auth.ApplicationCredentialSecret = s["application_credential_secret"]
	switch {
	case auth.ApplicationCredentialSecret == "":
		return errors.New("application_credential_secret is missing; set it, or OS_APPLICATION_CREDENTIAL_SECRET" + quotingHint)
	case s["application_credential_id"] != "":
		auth.ApplicationCredentialID = s["application_credential_id"]
		return nil
	case s["application_credential_name"] != "":
		auth.ApplicationCredentialName = s["application_credential_name"]
		return l.user(auth)
	}
	return errors.New("application_credential_id is missing; set it, or OS_APPLICATION_CREDENTIAL_ID")
}

func (l login) password(auth *gophercloud.AuthOptions) error {
	if err := l.user(auth); err != nil {
		return err
	}
	return l.findPassword(auth, auth.IdentityEndpoint)
}

// findPassword names the server that gets the password, if it must ask.
func (l login) findPassword(auth *gophercloud.AuthOptions, server string) error {
	auth.Password = l.settings["password"]
	if auth.Password == "" && l.ask != nil {
		var err error
		if auth.Password, err = l.ask(fmt.Sprintf("Password of %s at %s: ", cmp.Or(l.settings["username"], auth.UserID), server)); err != nil {
			return fmt.Errorf("cannot read the password: %w", err)
		}
	}
	if auth.Password == "" {
		return errors.New("the password is missing; set OS_PASSWORD, or add it to clouds.yaml or secure.yaml" + quotingHint)
	}
	return nil
}

func (l login) user(auth *gophercloud.AuthOptions) error {
	if auth.UserID = l.settings["user_id"]; auth.UserID != "" {
		return nil
	}
	if auth.Username = l.settings["username"]; auth.Username == "" {
		return errors.New("the user is missing; set username (OS_USERNAME), or an application credential")
	}
	auth.DomainID, auth.DomainName = l.domain("user_", "project_")
	return nil
}

func (l login) scope() *gophercloud.AuthScope {
	s := l.settings
	switch {
	case s["trust_id"] != "":
		return &gophercloud.AuthScope{TrustID: s["trust_id"]}
	case s["project_id"] != "":
		return &gophercloud.AuthScope{ProjectID: s["project_id"]}
	case s["project_name"] != "":
		scope := &gophercloud.AuthScope{ProjectName: s["project_name"]}
		scope.DomainID, scope.DomainName = l.domain("project_", "user_")
		return scope
	}
	return &gophercloud.AuthScope{}
}

// domain returns an ID or a name, never both. A user and their project are in one domain unless told otherwise.
func (l login) domain(own, other string) (id, name string) {
	s := l.settings
	for _, keys := range [][2]string{
		{own + "domain_id", own + "domain_name"}, {"domain_id", "domain_name"},
		{"default_domain", "default_domain_name"}, {other + "domain_id", other + "domain_name"},
	} {
		if s[keys[0]] != "" {
			return s[keys[0]], ""
		}
		if s[keys[1]] != "" {
			return "", s[keys[1]]
		}
	}
	return "default", ""
}

func (l login) tls() (*tls.Config, error) {
	s := l.settings
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	authority := s["cacert"]
	if verify, ok := boolean(s["verify"]); ok {
		config.InsecureSkipVerify = !verify
	} else {
		// The openstack client takes any other value for the path of a CA.
		authority = cmp.Or(authority, s["verify"])
	}
	if insecure, ok := boolean(s["insecure"]); ok {
		config.InsecureSkipVerify = insecure
	} else if s["insecure"] != "" {
		return nil, fmt.Errorf("insecure is %q; use true or false", s["insecure"])
	}
	if authority != "" && !config.InsecureSkipVerify {
		certificates, err := l.readFile(authority)
		if err != nil {
			return nil, fmt.Errorf("cannot read the CA file %s: %w", authority, err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("the CA file %s holds no PEM certificate; convert it with: openssl x509 -inform der", authority)
		}
	}
	var err error
	config.Certificates, err = l.clientCertificate()
	return config, err
}

func (l login) clientCertificate() ([]tls.Certificate, error) {
	certificatePath := l.settings["cert"]
	if certificatePath == "" {
		return nil, nil
	}
	// With no key, the certificate's file holds both.
	keyPath := cmp.Or(l.settings["key"], certificatePath)
	certificate, err := l.readFile(certificatePath)
	if err != nil {
		return nil, fmt.Errorf("cannot read the client certificate %s: %w", certificatePath, err)
	}
	key, err := l.readFile(keyPath)
	if err != nil {
		return nil, fmt.Errorf("cannot read the client key %s: %w", keyPath, err)
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("cert %s and key %s are not a pair of PEM files with no passphrase: %w", certificatePath, keyPath, err)
	}
	return []tls.Certificate{pair}, nil
}

func boolean(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}
