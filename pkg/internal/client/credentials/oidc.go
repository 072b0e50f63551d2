package credentials

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
)

// The values of auth_type, without "v3".
const (
	oidcPassword          = "oidcpassword"
	oidcClientCredentials = "oidcclientcredentials"
	oidcAccessToken       = "oidcaccesstoken"
)

// oidc returns nil for any other way to log in.
func (l login) oidc() (*openstack.OIDC, error) {
	s, required := l.settings, []string{"identity_provider", "protocol"}
	found := &openstack.OIDC{Provider: s["identity_provider"], Protocol: s["protocol"]}
	switch l.method() {
	case oidcAccessToken:
		required, found.AccessToken = append(required, "access_token"), s["access_token"]
	case oidcClientCredentials:
		required = append(required, "client_secret")
		fallthrough
	case oidcPassword:
		required = append(required, "client_id")
		found.ClientID, found.ClientSecret, found.Scope, found.TokenType = s["client_id"], s["client_secret"], s["openid_scope"], s["access_token_type"]
		found.TokenEndpoint, found.DiscoveryEndpoint = s["access_token_endpoint"], s["discovery_endpoint"]
		if s["idp_otp_key"] != "" {
			return nil, l.unsupported("idp_otp_key")
		}
		if found.TokenEndpoint+found.DiscoveryEndpoint == "" {
			return nil, errors.New("the identity provider's address is missing; add discovery_endpoint or access_token_endpoint under `auth:`")
		}
	default:
		return nil, nil
	}
	for _, key := range required {
		if s[key] == "" {
			return nil, fmt.Errorf("%s is missing; add it under `auth:`, or set OS_%s", key, strings.ToUpper(key))
		}
	}
	return found, nil
}
