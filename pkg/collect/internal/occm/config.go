package occm

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"gopkg.in/gcfg.v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
)

// ParseConfig returns the part of cloud.conf that holds no secret.
func ParseConfig(text []byte) (*shapes.CloudConfig, error) {
	config := shapes.CloudConfig{LoadBalancerClass: map[string]*shapes.LoadBalancerPlacement{}}
	if err := parse(text, &config); err != nil {
		return nil, err
	}
	config.MisspeltSections = misspeltSections(text)
	return &config, nil
}

var (
	sectionName = regexp.MustCompile(`(?m)^\s*\[\s*([A-Za-z][\w-]*)`)
	sections    = []string{"global", "loadbalancer", "loadbalancerclass", "route", "metadata", "networking"}
)

// misspeltSections leaves out the sections of other programs that share the file.
func misspeltSections(text []byte) (misspelt []string) {
	for _, match := range sectionName.FindAllSubmatch(text, -1) {
		if _, edits := names.Nearest(strings.ToLower(string(match[1])), sections); edits > 0 && edits <= 2 {
			misspelt = append(misspelt, string(match[1]))
		}
	}
	return misspelt
}

// Global is the section of cloud.conf that holds the credentials.
type Global struct {
	AuthURL                     string `gcfg:"auth-url"`
	UserID                      string `gcfg:"user-id"`
	Username                    string
	Password                    string
	Token                       string
	TenantID                    string `gcfg:"tenant-id"`
	TenantName                  string `gcfg:"tenant-name"`
	TrustID                     string `gcfg:"trust-id"`
	TrusteeID                   string `gcfg:"trustee-id"`
	TrusteePassword             string `gcfg:"trustee-password"`
	DomainID                    string `gcfg:"domain-id"`
	DomainName                  string `gcfg:"domain-name"`
	TenantDomainID              string `gcfg:"tenant-domain-id"`
	TenantDomainName            string `gcfg:"tenant-domain-name"`
	UserDomainID                string `gcfg:"user-domain-id"`
	UserDomainName              string `gcfg:"user-domain-name"`
	ApplicationCredentialID     string `gcfg:"application-credential-id"`
	ApplicationCredentialName   string `gcfg:"application-credential-name"`
	ApplicationCredentialSecret string `gcfg:"application-credential-secret"`
	Region                      string
	EndpointType                string `gcfg:"os-endpoint-type"`
	CAFile                      string `gcfg:"ca-file"`
	CertFile                    string `gcfg:"cert-file"`
	KeyFile                     string `gcfg:"key-file"`
	TLSInsecure                 string `gcfg:"tls-insecure"`

	// With UseClouds, the entry Cloud of CloudsFile supplies what the rest leaves out.
	UseClouds  bool   `gcfg:"use-clouds"`
	CloudsFile string `gcfg:"clouds-file"`
	Cloud      string
}

// ParseGlobal returns the credentials in cloud.conf.
func ParseGlobal(text []byte) (Global, error) {
	var config struct{ Global Global }
	err := parse(text, &config)
	return config.Global, err
}

// Settings returns the section under the keys of clouds.yaml.
func (g Global) Settings() map[string]string {
	if g.TrusteeID != "" {
		g.UserID, g.Password = g.TrusteeID, g.TrusteePassword
	}
	return map[string]string{
		"auth_url": g.AuthURL, "user_id": g.UserID, "username": g.Username, "password": g.Password, "token": g.Token,
		"project_id": g.TenantID, "project_name": g.TenantName, "trust_id": g.TrustID,
		"domain_id": g.DomainID, "domain_name": g.DomainName,
		"project_domain_id": g.TenantDomainID, "project_domain_name": g.TenantDomainName,
		"user_domain_id": g.UserDomainID, "user_domain_name": g.UserDomainName,
		"application_credential_id": g.ApplicationCredentialID, "application_credential_name": g.ApplicationCredentialName,
		"application_credential_secret": g.ApplicationCredentialSecret,
		"region_name":                   g.Region, "interface": g.EndpointType,
		"cacert": g.CAFile, "cert": g.CertFile, "key": g.KeyFile, "insecure": g.TLSInsecure,
	}
}

var errorLine = regexp.MustCompile(`^(\d+):\d+:`)

// parse uses the controller's own parser. Its errors quote the file, so only their line is passed on.
func parse(text []byte, into any) (err error) {
	invalid := errors.New("it is not a valid cloud.conf")
	defer func() {
		// gcfg panics on some escapes that its scanner lets through.
		if recover() != nil {
			err = invalid
		}
	}()
	if text, err = textfile.Decode(text); err != nil {
		return err
	}
	if err = gcfg.FatalOnly(gcfg.ReadStringInto(into, string(text))); err == nil {
		return nil
	}
	if line := errorLine.FindStringSubmatch(err.Error()); line != nil {
		return fmt.Errorf("%w (line %s)", invalid, line[1])
	}
	return invalid
}
