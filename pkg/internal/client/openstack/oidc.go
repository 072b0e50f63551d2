package openstack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

// OIDC is a login at an identity provider that Keystone trusts. With no AccessToken, the provider is asked for one,
// with the user's password if Config.Auth has one, and else with the client's credentials alone.
type OIDC struct {
	// Provider and Protocol are Keystone's names for the provider, and for the way to it.
	Provider, Protocol string
	AccessToken        string

	ClientID, ClientSecret string
	// TokenEndpoint wins over the one in the document at DiscoveryEndpoint.
	TokenEndpoint, DiscoveryEndpoint string
	// Scope holds words, and TokenType is the key of the provider's reply that Keystone wants.
	Scope, TokenType string
}

// oidcError has a whole message. It quotes no server, because a server may repeat a secret.
type oidcError struct{ authError }

func failedOIDC(cause error, format string, arguments ...any) error {
	return &oidcError{authError{fmt.Sprintf(format, arguments...), cause}}
}

// federate returns the options by which Keystone's token for the provider's user is exchanged for that of a project.
func (k keystone) federate(ctx context.Context, auth gophercloud.AuthOptions) (gophercloud.AuthOptions, error) {
	bearer, err := k.accessToken(ctx, auth)
	if err != nil {
		return auth, err
	}
	address := k.root + "/" + Path("OS-FEDERATION/identity_providers", k.oidc.Provider, "protocols", k.oidc.Protocol, "auth")
	response, err := k.call(ctx, http.MethodPost, address, http.Header{"Authorization": {"Bearer " + bearer}})
	if err != nil {
		return auth, err
	}
	defer func() { _ = response.Body.Close() }()
	switch id, status := response.Header.Get("X-Subject-Token"), response.StatusCode; {
	case id != "" && status < http.StatusMultipleChoices:
		return gophercloud.AuthOptions{IdentityEndpoint: auth.IdentityEndpoint, TokenID: id, Scope: auth.Scope}, nil
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return auth, failedOIDC(nil, "Keystone is not working (%s answered %d); try again later, or tell the cloud's operator", address, status)
	case k.oidc.AccessToken != "":
		return auth, failedOIDC(nil, "OpenStack did not accept the access token (%s answered %d), which may have expired; get a new one, and check identity_provider and protocol of %s", address, status, k.origin)
	default:
		return auth, failedOIDC(nil, "the identity provider's login works, but OpenStack did not accept its token (%s answered %d); check identity_provider, protocol, openid_scope and access_token_type of %s", address, status, k.origin)
	}
}

// errorCode matches the codes of OAuth, such as invalid_grant.
var errorCode = regexp.MustCompile(`^(invalid|unauthorized|unsupported|access)_[a-z_]{1,20}$`)

func (k keystone) accessToken(ctx context.Context, auth gophercloud.AuthOptions) (string, error) {
	o := k.oidc
	if o.AccessToken != "" {
		return o.AccessToken, nil
	}
	endpoint, err := k.tokenEndpoint(ctx)
	if err != nil {
		return "", err
	}
	// Left to itself, the library would try both styles, and so send a wrong password twice.
	request := clientcredentials.Config{
		ClientID: o.ClientID, ClientSecret: o.ClientSecret, TokenURL: endpoint, AuthStyle: oauth2.AuthStyleInHeader,
		Scopes: strings.Fields(cmp.Or(o.Scope, "openid profile")),
	}
	if o.ClientSecret == "" {
		request.AuthStyle = oauth2.AuthStyleInParams
	}
	settings := "client_id and client_secret"
	if auth.Password != "" {
		request.EndpointParams = url.Values{"grant_type": {"password"}, "username": {auth.Username}, "password": {auth.Password}}
		settings = "username, password, " + settings
	}
	issued, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, k.http))
	if lost, ok := errors.AsType[*httpapi.TransportError](err); ok {
		return "", k.unreachable(endpoint, lost)
	}
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := refusal.Response.StatusCode
		if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
			return "", failedOIDC(nil, "the identity provider is not working (%s answered %d); try again later", endpoint, status)
		}
		// Providers refuse a password with 400, 401 or 403, and lock accounts as Keystone does.
		var cause error
		if slices.Contains([]int{400, 401, 403}, status) && !strings.HasSuffix(refusal.ErrorCode, "_client") {
			cause = httpapi.NewStatusError(http.MethodPost, endpoint, http.StatusUnauthorized, nil, nil)
		}
		return "", failedOIDC(cause,
			"the identity provider refused the login (%s answered %s); check %s of %s",
			endpoint, strings.TrimSpace(fmt.Sprint(status, " ", errorCode.FindString(refusal.ErrorCode))), settings, k.origin)
	}
	tokenType := cmp.Or(o.TokenType, "access_token")
	if err == nil {
		if text, _ := issued.Extra(tokenType).(string); text != "" {
			return text, nil
		}
	}
	return "", failedOIDC(context.Cause(ctx), "%s answered with no %s; check the identity provider's address and access_token_type of %s", endpoint, tokenType, k.origin)
}

func (k keystone) tokenEndpoint(ctx context.Context) (string, error) {
	o := k.oidc
	given := cmp.Or(o.TokenEndpoint, o.DiscoveryEndpoint)
	if _, err := parseHTTPURL(given); err != nil {
		return "", failedOIDC(nil, "the identity provider's address in %s %v", k.origin, err)
	}
	if o.TokenEndpoint != "" {
		return given, nil
	}
	response, err := k.call(ctx, http.MethodGet, given, http.Header{})
	if lost, ok := errors.AsType[*httpapi.TransportError](err); ok {
		return "", k.unreachable(given, lost)
	} else if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	var document struct {
		TokenEndpoint string `json:"token_endpoint"`
	}
	_ = json.Unmarshal(httpapi.Body(response), &document)
	named, err := parseHTTPURL(document.TokenEndpoint)
	switch {
	case err != nil:
		return "", failedOIDC(nil, "%s answered %d with no token_endpoint; check discovery_endpoint of %s, which usually ends in /.well-known/openid-configuration", given, response.StatusCode, k.origin)
	case response.Request.URL.Scheme == "https" && named.Scheme != "https":
		return "", failedOIDC(nil, "%s names a token_endpoint without TLS, so no secret was sent; set access_token_endpoint in %s", given, k.origin)
	}
	return document.TokenEndpoint, nil
}

func (k keystone) call(ctx context.Context, method, address string, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header = header
	response, err := k.http.Do(request)
	return response, httpapi.Unwrap(err)
}

func (k keystone) unreachable(address string, lost *httpapi.TransportError) error {
	if lost.Untrusted() {
		return failedOIDC(lost, "the certificate of the identity provider %s is not trusted (%v); cacert must hold its CA as well as the cloud's", address, lost.Err)
	}
	return failedOIDC(lost, "cannot reach the identity provider at %s (%v); check the network, and the address in %s", address, lost.Err, k.origin)
}
