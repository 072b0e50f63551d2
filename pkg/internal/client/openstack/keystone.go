package openstack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

type token struct {
	id      string
	Project Project `json:"project"`
	User    struct {
		ID string `json:"id"`
	} `json:"user"`
	Roles []struct {
		Name string `json:"name"`
	} `json:"roles"`
	Catalog []catalogEntry `json:"catalog"`

	ApplicationCredential struct {
		AccessRules []accessRule `json:"access_rules"`
	} `json:"application_credential"`
}

// keystone issues tokens for one set of credentials.
type keystone struct {
	auth gophercloud.AuthOptions
	oidc *OIDC
	// origin is Config.Origin, and root is the address of the v3 API.
	origin, root string
	http         *http.Client
	passwords    *Passwords
}

var identityVersion = regexp.MustCompile(`(/v(2\.0|3(\.\d+)?))?(/auth/tokens)?/*$`)

func newKeystone(config Config, network http.RoundTripper, limits httpapi.Limits) keystone {
	root := identityVersion.ReplaceAllString(config.Auth.IdentityEndpoint, "") + "/v3"
	transport := httpapi.NewTransport(network, limits, config.Gates.For(root, limits))
	transport.RepeatPOST = true
	return keystone{auth: config.Auth, oidc: config.OIDC, origin: config.Origin, root: root, http: httpapi.NewClient(transport), passwords: config.Passwords}
}

func (k keystone) client(tokenID string) *gophercloud.ServiceClient {
	return &gophercloud.ServiceClient{ProviderClient: &gophercloud.ProviderClient{HTTPClient: *k.http, TokenID: tokenID}, Endpoint: k.root + "/"}
}

// logIn returns a token for a project. Its error names the cause and the next step.
func (k keystone) logIn(ctx context.Context) (*token, error) {
	issued, err := k.requestToken(ctx, k.auth)
	if err != nil {
		return nil, &authError{k.explain(ctx, err), err}
	}
	// A token with no project finds no service, which would look like a cloud that has none.
	if issued.Project.ID == "" {
		return nil, fmt.Errorf("%s names no project; set project_name or project_id (OS_PROJECT_NAME or OS_PROJECT_ID)%s",
			k.origin, k.projectChoices(ctx, issued))
	}
	return issued, nil
}

func (k keystone) requestToken(ctx context.Context, auth gophercloud.AuthOptions) (*token, error) {
	if _, err := parseHTTPURL(auth.IdentityEndpoint); err != nil {
		return nil, fmt.Errorf("auth_url %w", err)
	}
	if _, err := auth.ToTokenV3CreateMap(nil); err != nil && k.oidc == nil {
		return nil, err
	}
	return k.passwords.guard(ctx, auth, k.send)
}

func (k keystone) send(ctx context.Context, auth gophercloud.AuthOptions) (*token, error) {
	if k.oidc != nil {
		var err error
		if auth, err = k.federate(ctx, auth); err != nil {
			return nil, err
		}
		// From here on, the secret that a refusal could repeat is this token.
		k.auth = auth
	}
	var result gophercloud.Result
	issued := &token{}
	if auth.TokenID != "" && !scoped(auth) {
		// Exchanging a token would lose its project, so Keystone is only asked to describe it.
		result, issued.id = tokens.Get(ctx, k.client(auth.TokenID), auth.TokenID).Result, auth.TokenID
	} else {
		result = tokens.Create(ctx, k.client(""), &auth).Result
	}
	err := translate(result.Err, k.withoutEcho)
	if _, lost := errors.AsType[*httpapi.TransportError](err); lost || httpapi.Status(err) >= http.StatusMultipleChoices {
		return nil, err
	}
	issued.id = cmp.Or(result.Header.Get("X-Subject-Token"), issued.id)
	if err != nil || result.ExtractIntoStructPtr(issued, "token") != nil || issued.id == "" {
		return nil, fmt.Errorf("%s answered with no token, so it is not Keystone; check auth_url", k.root)
	}
	return issued, nil
}

func scoped(auth gophercloud.AuthOptions) bool {
	return auth.Scope != nil && *auth.Scope != gophercloud.AuthScope{}
}
